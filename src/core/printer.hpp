#pragma once

#include "device/device.hpp"

namespace plait::core {

// The buffer that the kernels of one stream print into, in turn.
class Printer {
 public:
  // What the host call after a dispatch needs. It must last until that call has run.
  struct Output {
    const Printer* printer = nullptr;
    const Module* module = nullptr;
  };

  explicit Printer(Device& device);

  Binding binding(uint32_t parameter) const;
  // The command that writes the text to standard output and empties the buffer.
  static HostCall flush(Output& output);

 private:
  void clear() const;

  std::unique_ptr<Memory> memory_;
};

}  // namespace plait::core
