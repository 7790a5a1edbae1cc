#pragma once

#include "api/opencl/tensors/definition.hpp"

namespace plait::opencl {

// A defined built-in kernel of a program, with the plans that have been made of it.
class DefinedCode {
 public:
  // Refuses attributes that the operation does not take.
  DefinedCode(std::string name, Definition definition);

  const Definition& definition() const { return definition_; }
  const KernelInfo& info() const { return info_; }

  // Compiles for the tensors of the attributes, unless they leave sizes open.
  void build(Device& device);
  std::shared_ptr<const ops::Plan> plan_for(Device& device, std::vector<ops::Tensor> tensors);

 private:
  struct Planned {
    Device* device;
    std::vector<ops::Tensor> tensors;
    std::shared_ptr<const ops::Plan> plan;
  };

  std::optional<std::vector<ops::Tensor>> attribute_tensors() const;

  Definition definition_;
  KernelInfo info_;
  std::mutex mutex_;
  std::list<Planned> planned_;  // The latest used first.
};

// That, and the arguments for its next launch.
class DefinedKernel {
 public:
  explicit DefinedKernel(std::shared_ptr<DefinedCode> code);

  bool is_factor(size_t index) const { return index >= arguments_.size(); }
  // `tensor` is null for a plain buffer. Both functions refuse what does not suit the parameter.
  void set_buffer(size_t index, const std::shared_ptr<core::Buffer>& buffer,
                  std::shared_ptr<const ops::Tensor> tensor);
  void set_factor(size_t index, size_t size, const void* value);
  void unset(size_t index);

  std::shared_ptr<core::Event> launch(core::Queue& queue, ops::Workspace& workspace,
                                      const core::Order& order) const;

 private:
  struct Argument {
    std::weak_ptr<core::Buffer> buffer;
    std::shared_ptr<const ops::Tensor> tensor;
  };
  // Its type may depend on tensors that are set later.
  struct Factor {
    enum class State { AsInAttributes, Given, Refused } state = State::AsInAttributes;
    size_t size = 0;
    uint64_t bits = 0;
  };

  ops::Scalar factor(size_t index, std::span<const ops::Tensor> tensors) const;

  std::shared_ptr<DefinedCode> code_;
  std::vector<Argument> arguments_;
  std::vector<Factor> factors_;
};

}  // namespace plait::opencl
