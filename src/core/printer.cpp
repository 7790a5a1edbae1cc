#include "core/printer.hpp"

#include <algorithm>
#include <cstdio>

#include "base/log.hpp"
#include "device/print_buffer.hpp"

namespace plait::core {

Printer::Printer(Device& device) : memory_(device.allocate(print_buffer_bytes, MemoryKind::Host)) {
  clear();
}

Binding Printer::binding(uint32_t parameter) const {
  return {.parameter = parameter, .memory = memory_.get(), .size = print_buffer_bytes};
}

HostCall Printer::flush(Output& output) {
  const auto print = [](void* context) {
    const auto& [printer, module] = *static_cast<const Output*>(context);
    try {
      const std::string text =
          format_print_buffer(*module, {printer->memory_->host_address(), print_buffer_bytes});
      std::fwrite(text.data(), 1, text.size(), stdout);
      std::fflush(stdout);
    } catch (const std::exception& error) {
      write_log(error.what());
    }
    printer->clear();
  };
  return {print, &output};
}

void Printer::clear() const {
  std::fill_n(memory_->host_address(), print_buffer_header_bytes, std::byte{0});
}

}  // namespace plait::core
