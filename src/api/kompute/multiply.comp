#version 450

layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Left { float left[]; };
layout(binding = 1) readonly buffer Right { float right[]; };
layout(binding = 2) writeonly buffer Product { float product[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  product[i] = left[i] * right[i];
}
