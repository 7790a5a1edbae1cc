#version 450

layout(local_size_x = 8, local_size_y = 8) in;

layout(constant_id = 0) const uint side = 3;
layout(set = 0, binding = 0) buffer Buffer0 { float padded[]; };
layout(set = 0, binding = 1) buffer Buffer1 { float weights[]; };
layout(set = 0, binding = 2) buffer Buffer2 { float result[]; };
layout(push_constant) uniform Constants { uint n; };

void main() {
  uint x = gl_GlobalInvocationID.x, y = gl_GlobalInvocationID.y;
  float sum = 0;
  for (uint j = 0; j < side; j++) {
    for (uint i = 0; i < side; i++) {
      sum += weights[j * side + i] * padded[(y + j) * (n + side - 1) + x + i];
    }
  }
  result[y * n + x] = sum;
}
