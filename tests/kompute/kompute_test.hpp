#pragma once

#include <cstdlib>

#include <gmock/gmock.h>
#include <kompute/Kompute.hpp>

#include "core/devices.hpp"

namespace plait::test {

using testing::Each;
using testing::ElementsAre;
using Floats = std::vector<float>;
using Types = kp::Memory::MemoryTypes;

// The indices of the devices of all back ends.
inline std::vector<uint32_t> kompute_devices(bool only_vulkan = false) {
  setenv("PLAIT_DEVICES", "cuda,cpu,vulkan", 0);
  std::vector<uint32_t> indices;
  for (uint32_t index = 0; const Device* device = core::shader_device(index); ++index) {
    if (!only_vulkan || device->info().takes_only_shaders) indices.push_back(index);
  }
  return indices;
}

#define PLAIT_ON_KOMPUTE_DEVICES(Suite, ...)                                                 \
  INSTANTIATE_TEST_SUITE_P(                                                                  \
      , Suite, testing::ValuesIn(kompute_devices(__VA_ARGS__)), [](const auto& test) {       \
        return core::shader_device(test.param)->info().backend + std::to_string(test.param); \
      })

// EXPECT_REFUSED(manager.tensor(Floats()), "part of the message")
#define EXPECT_REFUSED(expression, text)              \
  EXPECT_THAT([&] { static_cast<void>(expression); }, \
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(text)))

inline std::vector<uint32_t> shader(const std::string& glsl) {
  return kp::compileShader("#version 450\n#define i gl_GlobalInvocationID.x\n" + glsl);
}

// Appends the digit in its push constant to each number: a trace of what ran.
inline const std::vector<uint32_t>& append_digit() {
  static const std::vector<uint32_t> spirv = shader(R"(
      layout(binding = 0) buffer X { float x[]; };
      layout(push_constant) uniform P { float digit; };
      void main() { x[i] = x[i] * 10 + digit; })");
  return spirv;
}

// A custom operation made of functions.
class Custom : public kp::OpBase {
 public:
  using Record = std::function<void(const vk::CommandBuffer&)>;

  explicit Custom(Record record) : record_(std::move(record)) {}

  void record(const vk::CommandBuffer& commands) override { record_(commands); }
  void preEval(const vk::CommandBuffer& /*commands*/) override { calls += '('; }
  void postEval(const vk::CommandBuffer& /*commands*/) override { calls += ')'; }

  std::string calls;

 private:
  Record record_;
};

class KomputeTest : public testing::TestWithParam<uint32_t> {
 protected:
  bool is_vulkan() const { return core::shader_device(GetParam())->info().takes_only_shaders; }

  std::shared_ptr<kp::Algorithm> appender(const std::shared_ptr<kp::Tensor>& tensor, float digit) {
    return manager.algorithm({tensor}, append_digit(), {}, {}, {digit});
  }

  // Uploads everything, dispatches and downloads everything.
  void run(const std::shared_ptr<kp::Algorithm>& algorithm) {
    manager.sequence()
        ->record<kp::OpSyncDevice>(algorithm->getMemObjects())
        ->record<kp::OpAlgoDispatch>(algorithm)
        ->record<kp::OpSyncLocal>(algorithm->getMemObjects())
        ->eval();
  }

  Floats downloaded(const std::shared_ptr<kp::Memory>& memory) {
    manager.sequence()->eval<kp::OpSyncLocal>({memory});
    return memory->vector<float>();
  }

  kp::Manager manager{GetParam()};
  std::shared_ptr<kp::Sequence> sequence = manager.sequence();
  std::shared_ptr<kp::TensorT<float>> x = manager.tensor({0, 0, 0});
};

}  // namespace plait::test
