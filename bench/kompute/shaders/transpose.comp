#version 450

layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) buffer Buffer0 { float source[]; };
layout(set = 0, binding = 1) buffer Buffer1 { float target[]; };
layout(push_constant) uniform Constants { uint width; uint height; };

shared float tile[16][17];

void main() {
  uvec2 local = gl_LocalInvocationID.xy;
  tile[local.y][local.x] = source[gl_GlobalInvocationID.y * width + gl_GlobalInvocationID.x];
  barrier();
  uvec2 to = gl_WorkGroupID.yx * 16 + local;
  target[to.y * height + to.x] = tile[local.x][local.y];
}
