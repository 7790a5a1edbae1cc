// All that the back ends know of the host's instruction set.
#pragma once

#include "base/bytes.hpp"

namespace plait::backend {

constexpr size_t cache_line_bytes = 64;

// Whether one instruction adds products of four bytes to each lane of such vectors.
bool has_vnni(int vector_bytes);

// One turn of a loop that waits for another thread.
void relax();

// While it lives, this thread rounds to nearest, keeps denormals and traps on nothing. Afterwards
// the thread has its own mode and exception flags again.
class KernelFloatMode {
 public:
  KernelFloatMode();
  KernelFloatMode(const KernelFloatMode&) = delete;
  KernelFloatMode& operator=(const KernelFloatMode&) = delete;
  ~KernelFloatMode();

 private:
  uint64_t saved_;
};

// Writes whole, aligned cache lines without reading or caching them. Other threads see the data
// only after `finish_streaming`.
void stream_lines(std::byte* to, const std::byte* from, size_t lines);
void finish_streaming();

}  // namespace plait::backend
