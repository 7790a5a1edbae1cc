#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0) buffer Buffer0 { float a[]; };
layout(set = 0, binding = 1) buffer Buffer1 { float b[]; };
layout(set = 0, binding = 2) buffer Buffer2 { float product[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  product[i] = a[i] * b[i];
}
