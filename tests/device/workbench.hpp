// What the tests of streams and memory share.
#pragma once

#include <atomic>
#include <functional>

#include "support/errors.hpp"
#include "support/kernel_runner.hpp"

namespace plait::test {

// The devices found, and then "fake_cuda" and the Vulkan ones, which run no OpenCL kernels.
std::vector<TestDevice> devices_for_transfers();

#define PLAIT_ON_EVERY_BACK_END(Suite)                                                         \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(plait::test::devices_for_transfers()), \
                           testing::PrintToStringParamName())

Bytes random_bytes(size_t size);

// Whether `condition` comes true within a time that only a hang exceeds.
bool eventually(const std::function<bool()>& condition);

// Holds a stream up until it is opened.
class Gate {
 public:
  HostCall command();
  void open() { is_open_ = true; }

 private:
  std::atomic<bool> is_open_ = false;
};

HostCall call_of(std::function<void()>& function);

template <typename T>
Copy upload(std::vector<T>& from, Memory& to) {
  return {{.host = reinterpret_cast<std::byte*>(from.data())},
          {.memory = &to},
          {from.size() * sizeof(T), 1, 1}};
}

template <typename T>
Copy download(Memory& from, std::vector<T>& to) {
  Copy copy = upload(to, from);
  std::swap(copy.from, copy.to);
  return copy;
}

inline void run(Stream& stream, const Command& command) {
  ASSERT_TRUE(stream.wait(stream.submit(command), Stream::forever));
}

template <typename T = std::byte>
std::vector<T> contents(Stream& stream, Memory& memory) {
  std::vector<T> values(memory.size() / sizeof(T));
  run(stream, download(memory, values));
  return values;
}

std::unique_ptr<Memory> memory_with(Device& device, Stream& stream, Bytes bytes,
                                    MemoryKind kind = MemoryKind::Device);

// A kernel with the parameters `(global uint* data, uint value)`.
class SimpleKernel {
 public:
  SimpleKernel(Device& device, const std::string& body);

  // Valid until the next call.
  Dispatch on(Memory& data, uint32_t value, Grid grid);
  const Code& code() const { return *code_; }

 private:
  std::shared_ptr<const Module> module_;
  std::unique_ptr<Code> code_;
  Bytes arguments_;
  Binding binding_;
};

}  // namespace plait::test
