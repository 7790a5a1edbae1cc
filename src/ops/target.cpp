#include "ops/target.hpp"

#include "backend/common/architecture.hpp"

namespace plait::ops {

Target Target::of(const DeviceInfo& device) {
  Target target{.units = device.compute_units,
                .shared_bytes = static_cast<int64_t>(device.local_memory_bytes),
                .cache_bytes = static_cast<int64_t>(device.cache_bytes)};
  if (const std::optional<NvidiaInfo>& nvidia = device.nvidia) {
    target.warp = gpu_sub_group_size;
    target.sm = 10 * nvidia->compute_capability_major + nvidia->compute_capability_minor;
  } else {
    target.vector_bytes = device.simd_lanes * sizeof(float);
    target.has_vnni = backend::has_vnni(target.vector_bytes);
  }
  return target;
}

}  // namespace plait::ops
