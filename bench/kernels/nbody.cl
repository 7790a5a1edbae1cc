// A body's w is its mass.
__kernel void nbody(int count, float softening, __global const float4* bodies,
                    __global float4* accelerations, __local float4* cache) {
  int lid = get_local_id(0), size = get_local_size(0);
  float4 self = bodies[get_global_id(0)];
  float3 sum = 0.0f;
  for (int start = 0; start < count; start += size) {
    cache[lid] = bodies[start + lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < size; j++) {
      float3 d = cache[j].xyz - self.xyz;
      float inverse = rsqrt(dot(d, d) + softening);
      sum += d * (cache[j].w * inverse * inverse * inverse);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  accelerations[get_global_id(0)] = (float4)(sum, 0.0f);
}
