// What the compiler writes to a print buffer and the host reads. The buffer is 64-bit words. The
// first counts the words that printf calls have asked for, which may be more than there are.
// A record is its own size in words, then the format and the other arguments.
#pragma once

#include "device/print_buffer.hpp"

namespace plait::print_record {

constexpr uint64_t capacity = (print_buffer_bytes - print_buffer_header_bytes) / sizeof(uint64_t);

enum class Kind : uint32_t {
  Integer,  // A word for each lane, sign-extended.
  Real,     // A double for each lane.
  Pointer,  // The address, then `no_string` or (index in print_strings) << 32 | offset.
};

// The word before an argument's own.
struct Argument {
  Kind kind;
  uint32_t words;
};

constexpr uint64_t no_string = ~uint64_t{0};

}  // namespace plait::print_record
