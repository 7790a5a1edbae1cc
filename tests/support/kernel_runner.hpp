// Runs kernels straight on a device, with no API in between.
#pragma once

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "device/device.hpp"

namespace plait::test {

struct TestDevice {
  std::string name;
  Device* device = nullptr;

  friend std::ostream& operator<<(std::ostream& out, const TestDevice& it) {
    return out << it.name;
  }
};

// "oracle", the CPU without its vectorizer, and then each device found: "cpu", "cuda".
const std::vector<TestDevice>& test_devices();

// A local size of zero is left to the device.
Grid make_grid(Size3 global_size, Size3 local_size = {});
Grid make_line(uint64_t global_size, uint64_t local_size = 0);

struct LocalBytes {
  uint64_t size = 0;
};

// A vector is a buffer, copied back unless it is const. Other types are passed by value.
struct KernelArgument {
  KernelArgument(LocalBytes local) : local_bytes(local.size) {}
  template <typename T>
  KernelArgument(std::vector<T>& buffer)
      : input(std::as_bytes(std::span(buffer))),
        output(reinterpret_cast<std::byte*>(buffer.data())) {}
  template <typename T>
  KernelArgument(const std::vector<T>& buffer) : input(std::as_bytes(std::span(buffer))) {}
  template <typename T>
  KernelArgument(std::vector<T>& pixels, ImageShape shape) : KernelArgument(pixels) {
    image = shape;
  }
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  KernelArgument(const T& value) : input(object_bytes(value)) {}

  // The value of a hidden parameter that describes this buffer.
  uint64_t size_for(const Parameter& hidden) const;

  ByteView input;
  std::byte* output = nullptr;
  uint64_t local_bytes = 0;
  ImageShape image;
};

class KernelRunner {
 public:
  KernelRunner(Device& device, const std::string& source, std::string_view options = "");
  KernelRunner(Device& device, std::shared_ptr<const Module> module)
      : device_(device), module_(std::move(module)) {}

  // Waits for the kernel, and returns what it printed. Fails the test if it wrote beside a buffer.
  std::string run(std::string_view kernel, Grid grid,
                  std::initializer_list<KernelArgument> arguments);

  LaunchFacts facts{.small = true};

 private:
  Device& device_;
  std::shared_ptr<const Module> module_;
  std::map<Digest, std::unique_ptr<Code>> loaded_;
};

class DeviceTest : public testing::TestWithParam<TestDevice> {
 protected:
  Device& device() const { return *GetParam().device; }
};

// For a suite that derives from DeviceTest and declares its tests with TEST_P.
#define PLAIT_ON_EVERY_DEVICE(Suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(plait::test::test_devices()), \
                           testing::PrintToStringParamName())

}  // namespace plait::test
