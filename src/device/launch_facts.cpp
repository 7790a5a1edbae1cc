#include "device/launch_facts.hpp"

namespace plait {

std::optional<Size3> LaunchFacts::group_size(const KernelInfo& kernel) const {
  if (uneven_groups) return std::nullopt;
  return kernel.required_local_size && !interleaving ? kernel.required_local_size : local_size;
}

LaunchFacts LaunchFacts::for_threads(const Interleaving& way) const {
  LaunchFacts facts = *this;
  facts.interleaving = way;
  facts.local_size = way.local_threads(local_size.value());
  if (global_size) facts.global_size = way.global_threads(*global_size);
  return facts;
}

LaunchFacts LaunchFacts::for_items() const {
  LaunchFacts facts = *this;
  if (!interleaving) return facts;
  facts.interleaving.reset();
  facts.local_size.value()[interleaving->axis] = interleaving->group;
  if (global_size) (*facts.global_size)[interleaving->axis] *= interleaving->items;
  return facts;
}

Digest LaunchFacts::digest() const {
  Digest digest = Digest().with(small).with(disjoint_buffers).with(zero_global_offset);
  digest = digest.with(aligned_buffers).with(object_bytes(local_size.value_or(Size3{})));
  digest = digest.with(object_bytes(global_size.value_or(Size3{}))).with(uneven_groups);
  digest = digest.with(few_items).with(brief);
  for (const Constant& constant : constants) {
    digest = digest.with(constant.parameter).with(constant.bits);
  }
  if (!interleaving) return digest;
  const auto [axis, items, run, group, keeps_groups] = *interleaving;
  return digest.with(axis).with(items).with(run).with(group).with(keeps_groups);
}

}  // namespace plait
