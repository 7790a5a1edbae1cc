#version 450

layout(local_size_x = 256) in;

layout(set = 0, binding = 0) buffer Buffer0 { uint values[]; };
layout(set = 0, binding = 1) buffer Buffer1 { uint counts[]; };
layout(push_constant) uniform Constants { uint share; };

shared uint bins[256];

// Each group counts its own share of the values.
void main() {
  uint id = gl_LocalInvocationID.x;
  bins[id] = 0;
  barrier();
  for (uint i = id; i < share; i += 256) atomicAdd(bins[values[gl_WorkGroupID.x * share + i]], 1);
  barrier();
  counts[gl_GlobalInvocationID.x] = bins[id];
}
