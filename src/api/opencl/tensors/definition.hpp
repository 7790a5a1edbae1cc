#pragma once

#include "api/opencl/tensors/descriptor.hpp"
#include "ops/plan.hpp"

namespace plait::opencl {

// A defined built-in kernel with its attributes, which it has copied and checked.
struct Definition {
  // A parameter that takes a buffer.
  struct Operand {
    std::string name;
    bool is_written = false;
    std::optional<Descriptor> descriptor;  // If it must be a tensor.
    uint64_t least_bytes = 0;              // If not.
    bool is_open_ended = false;            // Its contents say how much of the buffer is used.
    bool may_be_result = false;            // It may be the very tensor that is written.
  };

  std::vector<Operand> operands;
  // Gemm's alpha and beta, which follow the operands. The first and last operands give their type.
  std::vector<ops::Scalar> factors;
  // Gets a tensor for each operand, which for a plain buffer says only which buffer that is.
  std::function<void(ops::Plan&, std::span<const ops::Tensor>)> add_to;
};

// Refuses with the extension's code for what is wrong.
Definition define_kernel(cl_dbk_id_exp id, const void* attributes);

// The names of the kernels that this process can offer. Some need a library.
std::vector<std::string_view> offered_kernels();

}  // namespace plait::opencl
