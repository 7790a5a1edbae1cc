#version 450

layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) buffer Buffer0 { uint counts[]; };
layout(push_constant) uniform Constants { uint n; uint limit; };

void main() {
  vec2 c = 2.5 * vec2(gl_GlobalInvocationID.xy) / n - vec2(2, 1.25);
  vec2 z = vec2(0);
  uint steps = 0;
  while (steps < limit && dot(z, z) <= 4) {
    z = vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    steps++;
  }
  counts[gl_GlobalInvocationID.y * n + gl_GlobalInvocationID.x] = steps;
}
