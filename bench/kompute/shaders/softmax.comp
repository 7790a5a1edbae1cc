#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 128) in;

layout(set = 0, binding = 0) buffer Buffer0 { float scores[]; };
layout(set = 0, binding = 1) buffer Buffer1 { float result[]; };
layout(push_constant) uniform Constants { uint width; };

shared float partial[128];

// One group to a row.
void main() {
  uint id = gl_LocalInvocationID.x, row = gl_WorkGroupID.x * width;
  float most = -1e30;
  for (uint i = id; i < width; i += 128) most = max(most, scores[row + i]);
  most = subgroupMax(most);
  if (subgroupElect()) partial[gl_SubgroupID] = most;
  barrier();
  for (uint i = 0; i < gl_NumSubgroups; i++) most = max(most, partial[i]);
  barrier();

  float sum = 0;
  for (uint i = id; i < width; i += 128) sum += exp(scores[row + i] - most);
  sum = subgroupAdd(sum);
  if (subgroupElect()) partial[gl_SubgroupID] = sum;
  barrier();
  sum = 0;
  for (uint i = 0; i < gl_NumSubgroups; i++) sum += partial[i];
  for (uint i = id; i < width; i += 128) result[row + i] = exp(scores[row + i] - most) / sum;
}
