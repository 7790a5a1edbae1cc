#pragma once

#include "device/device_info.hpp"

namespace plait::ops {

// What operations need to know of a processor in order to choose their kernels.
struct Target {
  // On a CPU a group is one thread with wide vectors. On a GPU it is warps of this many threads.
  int warp = 1;
  int sm = 0;  // NVIDIA's compute capability, times ten. Zero rules out PTX.
  int vector_bytes = 16;
  int64_t units = 1;  // Cores or multiprocessors.
  int64_t shared_bytes = 0;
  int64_t cache_bytes = 0;
  bool has_vnni = false;  // Dot products of bytes, in vectors of that size.

  static Target of(const DeviceInfo& device);

  bool is_gpu() const { return warp > 1; }
  int vector_registers() const { return vector_bytes == 64 ? 32 : 16; }
};

}  // namespace plait::ops
