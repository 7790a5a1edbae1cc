#include "device/launch_facts.hpp"

namespace plait {

std::optional<Size3> LaunchFacts::group_size(const KernelInfo& kernel) const {
  if (uneven_groups) return std::nullopt;
  return kernel.required_local_size ? kernel.required_local_size : local_size;
}

Digest LaunchFacts::digest() const {
  Digest digest = Digest().with(small).with(disjoint_buffers).with(zero_global_offset);
  digest = digest.with(aligned_buffers).with(object_bytes(local_size.value_or(Size3{})));
  digest = digest.with(object_bytes(global_size.value_or(Size3{}))).with(uneven_groups).with(brief);
  for (const Constant& constant : constants) {
    digest = digest.with(constant.parameter).with(constant.bits);
  }
  return digest;
}

}  // namespace plait
