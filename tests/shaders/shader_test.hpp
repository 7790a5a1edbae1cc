#pragma once

#include <gmock/gmock.h>

#include "support/kernel_runner.hpp"

namespace plait::test {

using Words = std::vector<uint32_t>;
using Ints = std::vector<int32_t>;
using Floats = std::vector<float>;

// Puts a version, the usual extensions and `ID` in front, and `BUFFER(binding, type, name)`.
Words compile_shader(const std::string& source);

// The numbers `make(0)` to `make(count - 1)`.
template <typename Make>
auto tabulate(size_t count, Make make) {
  std::vector<decltype(make(0U))> values;
  values.reserve(count);
  for (uint32_t index = 0; index < count; ++index) values.push_back(make(index));
  return values;
}

class ShaderTest : public DeviceTest {
 protected:
  // The arguments are the resources that the shader uses, then each word of its push constants.
  // Runs the code of a first launch and the variant that knows all, which must agree.
  std::string run(const std::string& source, Size3 groups,
                  std::initializer_list<KernelArgument> arguments);
  std::string run(const std::string& source, uint64_t groups,
                  std::initializer_list<KernelArgument> arguments) {
    return run(source, Size3{groups, 1, 1}, arguments);
  }

  template <typename T>
  void specialize(uint32_t id, T value) {
    const ByteView bytes = object_bytes(value);
    constants_.push_back({id, {bytes.begin(), bytes.end()}});
  }

 private:
  std::vector<Specialization> constants_;
};

}  // namespace plait::test
