// Compiles Plait's own tensor operations, which are kernels in freestanding C++20.
#pragma once

#include "compiler/build.hpp"

namespace plait::compiler {

struct OperationSource {
  // Defines `extern "C" void operation(...)`, whose parameters are scalars and pointers to address
  // space 1. It may declare and call OpenCL C's built-in functions.
  std::string text;
  Size3 local_size{1, 1, 1};
  std::vector<bool> writes;  // For each parameter.
  // The CPU then runs one work-item at a time, and keeps alignments, prefetches and cache hints.
  bool is_vectorized_by_hand = true;

  Digest digest() const;
};

// An executable with that one kernel, through the disk cache. The headers must be part of this
// build of Plait, since the cache's key leaves them out.
std::shared_ptr<const Module> build_operation(const OperationSource& source,
                                              std::span<const SourceFile> headers);

}  // namespace plait::compiler
