#define GROUP 256

// An inclusive scan of each group's elements.
__kernel void scan_groups(int count, __global const uint* in, __global uint* out,
                          __global uint* totals) {
  __local uint sums[GROUP];
  int lid = get_local_id(0), i = get_global_id(0);
  sums[lid] = i < count ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int offset = 1; offset < GROUP; offset *= 2) {
    uint before = lid >= offset ? sums[lid - offset] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[lid] += before;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i < count) out[i] = sums[lid];
  if (lid == GROUP - 1) totals[get_group_id(0)] = sums[lid];
}

__kernel void add_totals(int count, __global const uint* scanned_totals, __global uint* out) {
  int i = get_global_id(0), group = get_group_id(0);
  if (group > 0 && i < count) out[i] += scanned_totals[group - 1];
}
