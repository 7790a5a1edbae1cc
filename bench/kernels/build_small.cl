// SALT differs from build to build, so that no cache holds the program.
__kernel void salted(__global const uint* block, __global uint* out) {
  out[get_global_id(0)] = block[get_global_id(0) % 16] + SALT;
}
