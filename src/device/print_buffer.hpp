// The buffer in which a kernel's printf calls leave their records.
#pragma once

#include <string>

#include "device/module.hpp"

namespace plait {

constexpr uint64_t print_buffer_bytes = uint64_t{8} << 20;
// The first bytes count what has been written, and must be zero when the kernel starts.
constexpr uint64_t print_buffer_header_bytes = 8;

// The text that a kernel of `module` printed into `buffer`.
std::string format_print_buffer(const Module& module, ByteView buffer);

}  // namespace plait
