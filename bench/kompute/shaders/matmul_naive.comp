#version 450

layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) buffer Buffer0 { float a[]; };
layout(set = 0, binding = 1) buffer Buffer1 { float b[]; };
layout(set = 0, binding = 2) buffer Buffer2 { float c[]; };
layout(push_constant) uniform Constants { uint n; };

void main() {
  uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
  if (row >= n || column >= n) return;
  float sum = 0;
  for (uint i = 0; i < n; i++) sum += a[row * n + i] * b[i * n + column];
  c[row * n + column] = sum;
}
