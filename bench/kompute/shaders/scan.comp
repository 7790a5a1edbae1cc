#version 450

layout(local_size_x = 256) in;

layout(set = 0, binding = 0) buffer Buffer0 { uint values[]; };
layout(set = 0, binding = 1) buffer Buffer1 { uint sums[]; };

shared uint running[256];

void main() {
  uint id = gl_LocalInvocationID.x;
  running[id] = values[gl_GlobalInvocationID.x];
  barrier();
  for (uint reach = 1; reach < 256; reach *= 2) {
    uint earlier = id >= reach ? running[id - reach] : 0;
    barrier();
    running[id] += earlier;
    barrier();
  }
  sums[gl_GlobalInvocationID.x] = running[id];
}
