#include "ops/ops_test.hpp"

#include <numeric>

#include "core/devices.hpp"

namespace plait::test {
namespace {

std::vector<Machine> find_machines(bool with_stand_ins) {
  std::vector<Machine> found;
  for (const std::unique_ptr<Device>& device : core::devices().devices) {
    const ops::Target real = ops::Target::of(device->info());
    const auto add = [&](const std::string& name, const ops::Target& target) {
      found.push_back({name, device.get(), target});
    };
    add(device->info().backend, real);
    if (!with_stand_ins) continue;
    if (!real.is_gpu()) {
      // Its cache is so small that all stores are streamed.
      add("small_cpu", {.vector_bytes = 32, .units = 12, .cache_bytes = 1});
      add("gpu_on_cpu", {.warp = cpu_sub_group_size, .units = 4});
    }
    if (real.sm > 86)
      add("ampere", {.warp = real.warp, .sm = 86, .units = 28, .shared_bytes = 99 << 10});
    if (real.sm > 75)
      add("turing", {.warp = real.warp, .sm = 75, .units = 40, .shared_bytes = 64 << 10});
  }
  return found;
}

}  // namespace

const std::vector<Machine>& machines(bool with_stand_ins) {
  static const std::array lists{find_machines(false), find_machines(true)};
  return lists[with_stand_ins];
}

std::vector<uint64_t> seeds(uint64_t usual_count) {
  const char* first = std::getenv("FIRST_SEED");
  const char* count = std::getenv("SEED_COUNT");
  std::vector<uint64_t> all(count != nullptr ? std::stoull(count) : usual_count);
  std::iota(all.begin(), all.end(), first != nullptr ? std::stoull(first) : 0);
  return all;
}

void OpsTest::run(std::initializer_list<HostTensor*> tensors,
                  const std::function<void(ops::Plan&)>& add_to,
                  const std::vector<ops::Scalar>& scalars) {
  const std::shared_ptr<core::Queue> queue = core::Queue::create(*GetParam().device);
  const auto host = [](HostTensor* it) {
    return core::Region{.host = reinterpret_cast<std::byte*>(it->bytes.data())};
  };
  std::vector<std::shared_ptr<core::Buffer>> buffers;
  for (HostTensor* it : tensors) {
    it->tensor.buffer = buffers.size();
    buffers.push_back(std::make_shared<core::Buffer>(it->bytes.size()));
    queue->copy(host(it), {buffers.back()}, {it->bytes.size(), 1, 1}, {.blocking = true});
  }
  ops::Plan plan(*GetParam().device, GetParam().target);
  add_to(plan);
  ops::Workspace workspace;
  const std::shared_ptr<core::Event> event =
      plan.run(*queue, workspace, buffers, scalars, {.wants_event = true});
  for (HostTensor* it : tensors) {
    queue->copy({buffers[it->tensor.buffer]}, host(it), {it->bytes.size(), 1, 1},
                {.blocking = true});
  }
  event->wait();
}

void expect_misfit(ops::Misfit::Aspect aspect, const std::string& text,
                   const std::function<void(ops::Plan&)>& add_to) {
  ops::Plan plan;
  EXPECT_THAT([&] { add_to(plan); },
              testing::Throws<ops::Misfit>(
                  testing::AllOf(testing::Property(&ops::Misfit::aspect, aspect),
                                 testing::Property(&ops::Misfit::what, testing::HasSubstr(text)))));
}

}  // namespace plait::test
