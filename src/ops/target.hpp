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

  static Target of(const DeviceInfo& device) {
    Target target{.units = device.compute_units,
                  .shared_bytes = static_cast<int64_t>(device.local_memory_bytes),
                  .cache_bytes = static_cast<int64_t>(device.cache_bytes)};
    if (const std::optional<NvidiaInfo>& nvidia = device.nvidia) {
      target.warp = gpu_sub_group_size;
      target.sm = 10 * nvidia->compute_capability_major + nvidia->compute_capability_minor;
    } else {
      target.vector_bytes = device.simd_lanes * sizeof(float);
    }
    return target;
  }

  bool is_gpu() const { return warp > 1; }
  int vector_registers() const { return vector_bytes == 64 ? 32 : 16; }
};

}  // namespace plait::ops
