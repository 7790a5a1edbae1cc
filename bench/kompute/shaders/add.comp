#version 450

layout(local_size_x = 64) in;

layout(constant_id = 0) const uint amount = 0;
layout(set = 0, binding = 0) buffer Buffer0 { uint values[]; };

void main() {
  values[gl_GlobalInvocationID.x] += amount;
}
