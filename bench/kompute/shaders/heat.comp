#version 450

layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) buffer Buffer0 { float now[]; };
layout(set = 0, binding = 1) buffer Buffer1 { float next[]; };
layout(push_constant) uniform Constants { uint n; };

void main() {
  uint x = gl_GlobalInvocationID.x, y = gl_GlobalInvocationID.y;
  if (x >= n || y >= n) return;
  uint i = y * n + x;
  float value = now[i];
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
    value += 0.2 * (now[i - 1] + now[i + 1] + now[i - n] + now[i + n] - 4 * value);
  }
  next[i] = value;
}
