#include "ops/kernel_source.hpp"

namespace plait::ops {

std::span<const compiler::SourceFile> kernel_files() {
  static const std::vector<compiler::SourceFile> files{
#include "kernel_files.inc"
  };
  return files;
}

}  // namespace plait::ops
