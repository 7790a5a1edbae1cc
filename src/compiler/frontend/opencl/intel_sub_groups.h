// The functions of cl_intel_subgroups, in OpenCL C, which Clang does not declare by itself.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define __BUILTIN __attribute__((overloadable, convergent))
#define __SHUFFLES(T)                                   \
  __BUILTIN T intel_sub_group_shuffle(T, uint);         \
  __BUILTIN T intel_sub_group_shuffle_xor(T, uint);     \
  __BUILTIN T intel_sub_group_shuffle_down(T, T, uint); \
  __BUILTIN T intel_sub_group_shuffle_up(T, T, uint);
#define __VECTOR_SHUFFLES(T) \
  __SHUFFLES(T)              \
  __SHUFFLES(T##2) __SHUFFLES(T##3) __SHUFFLES(T##4) __SHUFFLES(T##8) __SHUFFLES(T##16)
#define __IMAGE_BLOCKS(N, reading, writing)                                 \
  __BUILTIN uint##N intel_sub_group_block_read##N(reading image2d_t, int2); \
  __BUILTIN void intel_sub_group_block_write##N(writing image2d_t, int2, uint##N);
#ifdef __opencl_c_read_write_images
#define __READ_WRITE_BLOCKS(N) __IMAGE_BLOCKS(N, __read_write, __read_write)
#else
#define __READ_WRITE_BLOCKS(N)
#endif
#define __BLOCKS(N)                                                       \
  __BUILTIN uint##N intel_sub_group_block_read##N(const __global uint*);  \
  __BUILTIN void intel_sub_group_block_write##N(__global uint*, uint##N); \
  __IMAGE_BLOCKS(N, __read_only, __write_only) __READ_WRITE_BLOCKS(N)

__VECTOR_SHUFFLES(float)
__VECTOR_SHUFFLES(int)
__VECTOR_SHUFFLES(uint)
// The extension has no vectors of these two, but CLBlast shuffles them.
__VECTOR_SHUFFLES(half)
__VECTOR_SHUFFLES(double)
__SHUFFLES(long)
__SHUFFLES(ulong)
__BLOCKS()
__BLOCKS(2)
__BLOCKS(4)
__BLOCKS(8)

#undef __BUILTIN
#undef __SHUFFLES
#undef __VECTOR_SHUFFLES
#undef __IMAGE_BLOCKS
#undef __READ_WRITE_BLOCKS
#undef __BLOCKS
#pragma OPENCL EXTENSION all : disable
