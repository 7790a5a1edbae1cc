#version 450

layout(local_size_x = 1, local_size_y = 1) in;

layout(set = 0, binding = 0) buffer Buffer0 { float a[]; };
layout(set = 0, binding = 1) buffer Buffer1 { float b[]; };
layout(set = 0, binding = 2) buffer Buffer2 { float c[]; };
layout(push_constant) uniform Constants { uint n; };

void main() {
  uvec2 at = gl_WorkGroupID.xy;
  float total = 0;
  for (uint k = 0; k < n; k++) total += a[at.y * n + k] * b[k * n + at.x];
  c[at.y * n + at.x] = total;
}
