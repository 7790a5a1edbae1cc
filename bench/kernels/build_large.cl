// Follows sha1.cl. SALT differs from build to build, so that no cache holds the program.
__kernel void salted(__global const uint* block, __global uint* out) {
  uint first = hash_with(block, get_global_id(0) + SALT);
  out[get_global_id(0)] = hash_with(block, hash_with(block, first));
}
