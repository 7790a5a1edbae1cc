#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0) buffer Buffer0 { float image[]; };
layout(set = 0, binding = 1) buffer Buffer1 { float blurred[]; };
layout(push_constant) uniform Constants { ivec2 size; };

void main() {
  ivec2 centre = ivec2(gl_GlobalInvocationID.xy);
  float sum = 0;
  for (int dy = -1; dy <= 1; dy++) {
    for (int dx = -1; dx <= 1; dx++) {
      ivec2 at = clamp(centre + ivec2(dx, dy), ivec2(0), size - 1);
      sum += image[at.y * size.x + at.x];
    }
  }
  blurred[centre.y * size.x + centre.x] = sum / 9;
}
