// Each group sorts twice its size of keys, in local memory.
__kernel void block_sort(__global const uint* in, __global uint* out, __local uint* keys) {
  uint lid = get_local_id(0), size = get_local_size(0);
  uint base = get_group_id(0) * 2 * size;
  keys[lid] = in[base + lid];
  keys[lid + size] = in[base + lid + size];

  for (uint block = 2; block <= 2 * size; block <<= 1) {
    for (uint gap = block >> 1; gap > 0; gap >>= 1) {
      barrier(CLK_LOCAL_MEM_FENCE);
      uint i = 2 * lid - (lid & (gap - 1));
      uint a = keys[i], b = keys[i + gap];
      bool rising = (i & block) == 0;
      keys[i] = rising ? min(a, b) : max(a, b);
      keys[i + gap] = rising ? max(a, b) : min(a, b);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[base + lid] = keys[lid];
  out[base + lid + size] = keys[lid + size];
}
