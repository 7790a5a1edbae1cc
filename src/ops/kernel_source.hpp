#pragma once

#include <variant>

#include "compiler/operation.hpp"
#include "ops/target.hpp"
#include "ops/tensor.hpp"

namespace plait::ops {

// One of the files in ops/kernels, made particular to its tensors and its processor.
//
// The file defines `run(const Arguments& p)`. What is declared here under a name, it finds as a
// member of `p` or, for constants and types, at namespace scope. No text may come from a user.
class KernelSource {
 public:
  struct BufferArgument {
    unsigned buffer;
  };
  struct ScalarArgument {
    unsigned scalar;
    Type type;
  };
  using Argument = std::variant<BufferArgument, ScalarArgument, int64_t, float>;

  enum class Stores { Cached, Streamed };

  KernelSource(const Target& target, std::string_view file, int threads);

  void constant(std::string_view name, int value);
  void flag(std::string_view name, bool value);
  void table(std::string_view name, std::span<const float> values);
  void type(std::string_view name, Type type);
  void macro(std::string_view name, std::string_view replacement);

  void size(std::string_view name, Extent extent);
  void real(std::string_view name, float value);
  // One of the numbers that the plan is run with, as an F32, an F64 or an I64.
  void scalar(std::string_view name, unsigned index, Type type);
  // A tensor has at least two dimensions: see kernels/tensors.hpp.
  void reads(std::string_view name, const Tensor& tensor);
  void writes(std::string_view name, const Tensor& tensor, Stores stores = Stores::Cached);

  int threads() const { return threads_; }
  std::span<const Argument> arguments() const { return arguments_; }
  compiler::OperationSource generate() const;

 private:
  std::string parameter(std::string_view type, Argument argument, bool is_written = false);
  std::string member(std::string_view name, Extent extent, std::string& values);
  void tensor(std::string_view name, const Tensor& tensor, bool is_written, Stores stores);

  Target target_;
  std::string_view file_;
  int threads_;
  bool needs_wide_index_;
  bool streams_ = false;
  std::string constants_;
  std::string members_;
  std::string values_;
  std::vector<std::string> parameters_;
  std::vector<Argument> arguments_;
  std::vector<bool> writes_;
};

// The files of ops/kernels.
std::span<const compiler::SourceFile> kernel_files();

}  // namespace plait::ops
