#version 450

layout(local_size_x = 128) in;

layout(set = 0, binding = 0) buffer Buffer0 { vec4 bodies[]; };  // Position and mass.
layout(set = 0, binding = 1) buffer Buffer1 { vec4 pulls[]; };
layout(push_constant) uniform Constants { uint n; };

shared vec4 tile[128];

void main() {
  vec3 here = bodies[gl_GlobalInvocationID.x].xyz;
  vec3 pull = vec3(0);
  for (uint start = 0; start < n; start += 128) {
    tile[gl_LocalInvocationID.x] = bodies[start + gl_LocalInvocationID.x];
    barrier();
    for (uint i = 0; i < 128; i++) {
      vec3 offset = tile[i].xyz - here;
      float nearness = inversesqrt(dot(offset, offset) + 0.01);
      pull += offset * (tile[i].w * nearness * nearness * nearness);
    }
    barrier();
  }
  pulls[gl_GlobalInvocationID.x] = vec4(pull / n, 0);
}
