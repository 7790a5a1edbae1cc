#include "device/workbench.hpp"

#include <cstring>
#include <random>
#include <thread>

#include "backend/cuda/cuda_device.hpp"
#include "compiler/build.hpp"
#include "device/fake_cuda.hpp"
#include "device/vulkan_bench.hpp"

namespace plait::test {

using namespace std::chrono_literals;

std::vector<TestDevice> devices_for_transfers() {
  [[maybe_unused]] static const FakeCuda& fake = *new FakeCuda;
  static Device* const on_fake = backend::cuda::find_devices(FakeCuda::driver())[0].release();
  std::vector<TestDevice> devices = test_devices();
  std::erase_if(devices, [](const TestDevice& it) { return it.name == "oracle"; });
  devices.push_back({"fake_cuda", on_fake});
  std::ranges::copy(vulkan_devices(), std::back_inserter(devices));
  return devices;
}

Bytes random_bytes(size_t size) {
  static std::atomic<uint64_t> seed = 0;
  uint64_t state = std::mt19937_64(++seed)();
  Bytes bytes(round_up(size, sizeof state));
  for (std::byte *word = bytes.data(), *end = word + bytes.size(); word != end;
       word += sizeof state) {
    state = state * 6364136223846793005 + 1442695040888963407;
    const uint64_t mixed = state ^ state >> 32;
    std::memcpy(word, &mixed, sizeof mixed);
  }
  bytes.resize(size);
  return bytes;
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(100us);
  }
  return true;
}

HostCall Gate::command() {
  const auto hold = [](void* gate) {
    EXPECT_TRUE(eventually([&] { return static_cast<Gate*>(gate)->is_open_.load(); }));
  };
  return {hold, this};
}

HostCall call_of(std::function<void()>& function) {
  return {[](void* it) { (*static_cast<std::function<void()>*>(it))(); }, &function};
}

std::unique_ptr<Memory> memory_with(Device& device, Stream& stream, Bytes bytes, MemoryKind kind) {
  std::unique_ptr<Memory> memory = device.allocate(bytes.size(), kind);
  run(stream, upload(bytes, *memory));
  return memory;
}

SimpleKernel::SimpleKernel(Device& device, const std::string& body)
    : module_(
          compiler::build_opencl(
              {"test.cl", "kernel void simple(global uint* data, uint value) {" + body + "}"}, "")
              .module),
      code_(device.load(*module_, 0, {})),
      arguments_(module_->kernels[0].argument_bytes) {}

Dispatch SimpleKernel::on(Memory& data, uint32_t value, Grid grid) {
  std::memcpy(&arguments_[module_->kernels[0].parameters[1].offset], &value, sizeof value);
  binding_ = {0, &data, 0, data.size()};
  if (grid.local_size[0] == 0) grid.local_size = code_->choose_local_size(grid.global_size);
  return {code_.get(), grid, arguments_, {&binding_, 1}};
}

}  // namespace plait::test
