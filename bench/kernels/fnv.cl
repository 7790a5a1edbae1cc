// FNV-1a of strings of different lengths.
__kernel void fnv(int count, __global const int* starts, __global const uchar* text,
                  __global ulong* hashes) {
  int i = get_global_id(0);
  if (i >= count) return;
  ulong hash = 0xcbf29ce484222325ul;
  for (int k = starts[i]; k < starts[i + 1]; k++) hash = (hash ^ text[k]) * 0x100000001b3ul;
  hashes[i] = hash;
}
