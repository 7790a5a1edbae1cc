#version 450

layout(local_size_x = 256) in;

layout(set = 0, binding = 0) buffer Buffer0 { float x[]; };
layout(set = 0, binding = 1) buffer Buffer1 { float y[]; };
layout(set = 0, binding = 2) buffer Buffer2 { float result[]; };
layout(push_constant) uniform Constants { uint n; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n) result[i] = 1.5 * x[i] + y[i];
}
