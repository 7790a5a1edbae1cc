__kernel void lennard_jones(int count, int neighbour_count, float cutoff_squared,
                            __global const float4* positions, __global const int* neighbours,
                            __global float4* forces) {
  int i = get_global_id(0);
  if (i >= count) return;
  float4 self = positions[i];
  float4 force = 0.0f;
  for (int k = 0; k < neighbour_count; k++) {
    float4 d = self - positions[neighbours[k * count + i]];
    float r2 = d.x * d.x + d.y * d.y + d.z * d.z;
    if (r2 < cutoff_squared) {
      float inverse2 = 1.0f / r2;
      float inverse6 = inverse2 * inverse2 * inverse2;
      force.xyz += d.xyz * (inverse2 * inverse6 * (48.0f * inverse6 - 24.0f));
    }
  }
  forces[i] = force;
}
