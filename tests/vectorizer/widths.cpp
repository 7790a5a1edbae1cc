#include "vectorizer/widths.hpp"

#include "backend/cpu/cpu_device.hpp"

namespace plait::test {

const std::vector<TestDevice>& devices_and_widths() {
  static const std::vector<TestDevice>& devices = *[] {
    auto* all = new std::vector<TestDevice>(test_devices());
    const auto add = [&](const char* name, const compiler::cpu::Target& target) {
      all->push_back({name, backend::cpu::make_device(target, 0).release()});
    };
    const compiler::cpu::Target host = compiler::cpu::Target::host();
    add("lanes4_rows2", {host.processor, host.features, 4, 2});
    add("lanes16", {host.processor, host.features, 16, 1});
    add("lanes32_rows2", {host.processor, host.features, 32, 2});
#ifdef __x86_64__
    add("sse2", {"x86-64", "", 4, 1});
    if (__builtin_cpu_supports("avx2")) add("avx2", {"x86-64-v3", "", 8, 1});
#endif
    return all;
  }();
  return devices;
}

LaunchFacts facts_of(const Grid& grid) {
  return {.small = true,
          .disjoint_buffers = true,
          .zero_global_offset = grid.global_offset == Size3{},
          .local_size = grid.local_size,
          .global_size = grid.global_size};
}

}  // namespace plait::test
