#version 450

layout(local_size_x = 256) in;

layout(set = 0, binding = 0) buffer Buffer0 { float values[]; };
layout(set = 0, binding = 1) buffer Buffer1 { float sums[]; };

shared float partial[256];

void main() {
  uint id = gl_LocalInvocationID.x;
  partial[id] = values[gl_GlobalInvocationID.x];
  barrier();
  for (uint reach = 128; reach > 0; reach /= 2) {
    if (id < reach) partial[id] += partial[id + reach];
    barrier();
  }
  if (id == 0) sums[gl_WorkGroupID.x] = partial[0];
}
