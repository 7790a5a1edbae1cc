#define DIGITS 16

// Each work-item has a chunk of the keys. Counts are stored digit by digit.
__kernel void count_digits(int count, int chunk, int chunks, int shift, __global const uint* keys,
                           __global uint* counts) {
  int id = get_global_id(0);
  if (id >= chunks) return;
  uint own[DIGITS] = {0};
  int end = min(count, (id + 1) * chunk);
  for (int i = id * chunk; i < end; i++) own[(keys[i] >> shift) % DIGITS]++;
  for (int d = 0; d < DIGITS; d++) counts[d * chunks + id] = own[d];
}

// `ends` is the inclusive scan of `counts`.
__kernel void move_keys(int count, int chunk, int chunks, int shift, __global const uint* keys,
                        __global const uint* counts, __global const uint* ends,
                        __global uint* out) {
  int id = get_global_id(0);
  if (id >= chunks) return;
  uint next[DIGITS];
  for (int d = 0; d < DIGITS; d++) next[d] = ends[d * chunks + id] - counts[d * chunks + id];
  int end = min(count, (id + 1) * chunk);
  for (int i = id * chunk; i < end; i++) out[next[(keys[i] >> shift) % DIGITS]++] = keys[i];
}
