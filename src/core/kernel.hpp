#pragma once

#include "core/buffer.hpp"
#include "core/program.hpp"

namespace plait::core {

// A kernel and the arguments for its next launch. It may be copied, and launched from several
// threads at once, but not while its arguments are being set.
class Kernel {
 public:
  // Adds buffers that a launch on the device may reach through pointers that are not its arguments.
  using Reach = std::function<void(const Device&, std::vector<std::shared_ptr<Buffer>>&)>;

  // One entry for each device that the kernel may run on. Throws InvalidArgument unless they all
  // take the same parameters.
  explicit Kernel(std::vector<std::shared_ptr<Variants>> code);

  const KernelInfo& info() const { return code_.front()->kernel(); }
  // The user's parameters, without the hidden ones.
  std::span<const Parameter> parameters() const {
    return std::span(info().parameters).first(arguments_.size());
  }
  // For the arguments as they are. Null if the kernel was not built for `device`.
  const std::shared_ptr<Variants>& code_on(const Device& device) const;

  // The parameter must be of the matching kind, and `value` of its size.
  void set_value(size_t index, ByteView value);
  // The buffer may be null. The kernel does not keep it alive.
  void set_buffer(size_t index, const std::shared_ptr<Buffer>& buffer);
  // The address lies at `offset` in `buffer`. If that is null or is destroyed, the kernel gets the
  // address as it is.
  void set_pointer(size_t index, uint64_t address, const std::shared_ptr<Buffer>& buffer,
                   uint64_t offset);
  void set_image(size_t index, const std::shared_ptr<Buffer>& texels, const ImageLayout& layout);
  void set_local_size(size_t index, uint64_t bytes);
  void unset(size_t index) { arguments_[index].state = State::Unset; }
  // Replaces the one with that key. It may be null.
  void set_reach(uint32_t key, Reach reach);

  bool has_all_arguments() const;

  // Static and dynamic together, with the arguments as they are.
  uint64_t local_memory_bytes(const Device& device) const;

  // Writes the argument block and the local memory of `launch`. Throws InvalidArgument for an
  // argument that is not set, and OutOfResources if the device has too little local memory.
  void pack(const Device& device, Launch& launch) const;
  // Null unless the argument is a buffer. Throws InvalidArgument if that has been destroyed.
  std::shared_ptr<Buffer> buffer(size_t index) const;
  uint64_t offset_in_buffer(size_t index) const { return arguments_[index].offset; }
  bool is_pointer(size_t index) const { return arguments_[index].state == State::Pointer; }
  const std::map<uint32_t, Reach>& reaches() const { return reaches_; }

 private:
  enum class State { Unset, Set, Bound, Pointer };

  struct Argument {
    State state = State::Unset;
    uint64_t local_bytes = 0;
    std::weak_ptr<Buffer> buffer;
    uint64_t offset = 0;
  };

  void lay_out_local_memory();

  std::vector<std::shared_ptr<Variants>> code_;
  std::vector<Argument> arguments_;
  std::map<uint32_t, Reach> reaches_;
  Bytes block_;
  uint64_t dynamic_local_bytes_ = 0;
  bool has_fixed_parameters_;
};

}  // namespace plait::core
