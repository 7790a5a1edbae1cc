#include "kompute/session.hpp"

#include <cstring>

#include "harness/trial.hpp"

namespace plait::bench::kompute {
namespace {

constexpr int most_dispatches = 256;

}  // namespace

Session::Session(const Settings& settings)
    : Inputs(settings), least_eval_seconds_(settings.device == "gpu" ? 0.015 : 0.002) {
  const bool is_cpu = manager.getDeviceProperties().deviceType == vk::PhysicalDeviceType::eCpu;
  require(is_cpu == (settings.device == "cpu"),
          "The first device, {}, is no {}. PLAIT_DEVICES and VK_DRIVER_FILES choose it.",
          device_name(), settings.device);
}

std::string Session::device_name() const {
  return manager.getDeviceProperties().deviceName.data();
}

Algorithm Session::algorithm(std::span<const uint32_t> spirv, const Tensors& tensors,
                             std::array<int, 3> groups, const std::vector<int>& push,
                             const std::vector<int>& constants) {
  kp::Workgroup counts{};
  std::ranges::copy(groups, counts.begin());
  return manager.algorithm<int, int>(tensors, {spirv.begin(), spirv.end()}, counts, constants,
                                     push);
}

Sequence Session::chain(const Algorithm& algorithm, int times) {
  Sequence sequence = manager.sequence();
  for (int i = 0; i < times; ++i) {
    if (i != 0) {
      sequence->record<kp::OpMemoryBarrier>(
          Tensors{algorithm->getTensors().back()}, vk::AccessFlagBits::eShaderWrite,
          vk::AccessFlagBits::eShaderRead, vk::PipelineStageFlagBits::eComputeShader,
          vk::PipelineStageFlagBits::eComputeShader);
    }
    sequence->record<kp::OpAlgoDispatch>(algorithm);
  }
  return sequence;
}

Workload Session::dispatches(const Algorithm& algorithm, Action check) {
  chain(algorithm, 1)->eval();  // A driver may compile now.
  for (int times = 1;; times *= 2) {
    const Sequence sequence = chain(algorithm, times);
    const double begin = now();
    sequence->eval();
    if (now() - begin >= least_eval_seconds_ || times == most_dispatches) {
      return {[sequence] { sequence->eval(); }, std::move(check), times};
    }
  }
}

void Session::begin_case() {
  restart_random();
  outputs_.clear();
  transfers_->clear();
  manager.clear();
}

void Session::spoil_outputs() const {
  for (const std::shared_ptr<kp::Tensor>& tensor : outputs_) {
    std::memset(tensor->rawData(), 0xFF, tensor->memorySize());
    transfers_->eval<kp::OpTensorSyncDevice>(Tensors{tensor});
  }
}

}  // namespace plait::bench::kompute
