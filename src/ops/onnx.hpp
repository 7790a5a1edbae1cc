// Runs ONNX models through ONNX Runtime, on the host.
#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

// Whether the library was found. The class below needs it.
bool has_onnx();

class OnnxModel {
 public:
  struct Port {
    std::string name;
    Tensor tensor;  // Packed.
  };
  struct Initializer : Port {
    Bytes contents;
  };
  // Which of the plan's buffers. Those of offsets have a U64 for each port, in bytes.
  struct Buffers {
    unsigned input_offsets = 0;
    unsigned inputs = 1;
    unsigned output_offsets = 2;
    unsigned outputs = 3;
  };

  // Throws Misfit for a damaged model, or ports that it does not have.
  OnnxModel(ByteView model, std::vector<Port> inputs, std::vector<Port> outputs,
            std::vector<Initializer> initializers);

  // A run fails if a tensor reaches past its buffer, or the model refuses its type or shape.
  void infer(Plan& plan, const Buffers& buffers) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace plait::ops
