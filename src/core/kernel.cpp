#include "core/kernel.hpp"

#include <algorithm>

namespace plait::core {
namespace {

// Far beyond any device, and small enough that sums cannot wrap.
constexpr uint64_t local_bytes_ceiling = uint64_t{1} << 48;

bool is_users(const Parameter& parameter) {
  return parameter.role == ParameterRole::User;
}

std::span<const Parameter> user_parameters(const KernelInfo& kernel) {
  return std::span(kernel.parameters).first(std::ranges::count_if(kernel.parameters, is_users));
}

bool are_alike(const Parameter& a, const Parameter& b) {
  return a.kind == b.kind && a.offset == b.offset && a.size == b.size && a.type_name == b.type_name;
}

}  // namespace

Kernel::Kernel(std::vector<std::shared_ptr<Variants>> code)
    : code_(std::move(code)),
      arguments_(user_parameters(info()).size()),
      block_(info().argument_bytes),
      has_fixed_parameters_(std::ranges::any_of(info().parameters, &Parameter::is_fixed)) {
  for (const std::shared_ptr<Variants>& other : code_) {
    if (!std::ranges::equal(parameters(), user_parameters(other->kernel()), are_alike)) {
      fail(ErrorKind::InvalidArgument, "The kernel '{}' has different parameters on {} and on {}.",
           info().name, code_.front()->device().info().name, other->device().info().name);
    }
  }
}

const std::shared_ptr<Variants>& Kernel::code_on(const Device& device) const {
  static constinit const std::shared_ptr<Variants> none;
  for (const std::shared_ptr<Variants>& code : code_) {
    if (&code->device() != &device) continue;
    return has_fixed_parameters_ ? code->for_fixed_values(block_) : code;
  }
  return none;
}

void Kernel::set_value(size_t index, ByteView value) {
  std::ranges::copy(value, block_.begin() + parameters()[index].offset);
  arguments_[index].state = State::Set;
}

void Kernel::set_buffer(size_t index, const std::shared_ptr<Buffer>& buffer) {
  set_pointer(index, 0, buffer, 0);
  arguments_[index].state = buffer ? State::Bound : State::Set;
}

void Kernel::set_pointer(size_t index, uint64_t address, const std::shared_ptr<Buffer>& buffer,
                         uint64_t offset) {
  set_value(index, object_bytes(address));
  arguments_[index].buffer = buffer;
  arguments_[index].offset = offset;
  if (address != 0) arguments_[index].state = State::Pointer;
}

void Kernel::set_reach(uint32_t key, Reach reach) {
  reaches_.erase(key);
  if (reach) reaches_.emplace(key, std::move(reach));
}

bool Kernel::has_all_arguments() const {
  return std::ranges::count(arguments_, State::Unset, &Argument::state) == 0;
}

void Kernel::set_image(size_t index, const std::shared_ptr<Buffer>& texels,
                       const ImageLayout& layout) {
  const ImageParameter& image = parameters()[index].image.value();
  std::ranges::copy(object_bytes(layout).first(image.layout_words() * sizeof(uint32_t)),
                    block_.begin() + info().parameters[image.layout].offset);
  set_buffer(index, texels);
}

void Kernel::set_local_size(size_t index, uint64_t bytes) {
  arguments_[index].local_bytes = std::min(bytes, local_bytes_ceiling);
  arguments_[index].state = State::Set;
  lay_out_local_memory();
}

void Kernel::lay_out_local_memory() {
  dynamic_local_bytes_ = 0;
  for (size_t index = 0; index < arguments_.size(); ++index) {
    if (arguments_[index].local_bytes == 0) continue;
    const uint64_t offset = round_up(dynamic_local_bytes_, memory_alignment);
    std::ranges::copy(object_bytes(offset), block_.begin() + parameters()[index].offset);
    dynamic_local_bytes_ = offset + arguments_[index].local_bytes;
  }
}

uint64_t Kernel::local_memory_bytes(const Device& device) const {
  return code_on(device)->kernel().static_local_bytes + dynamic_local_bytes_;
}

void Kernel::pack(const Device& device, Launch& launch) const {
  const auto unset = std::ranges::find(arguments_, State::Unset, &Argument::state);
  if (unset != arguments_.end()) {
    const size_t index = unset - arguments_.begin();
    fail(ErrorKind::InvalidArgument, "Argument {} ('{}') of the kernel '{}' is not set.", index,
         parameters()[index].name, info().name);
  }
  if (local_memory_bytes(device) > device.info().local_memory_bytes) {
    fail(ErrorKind::OutOfResources,
         "The kernel '{}' needs {} bytes of local memory, but {} has {}.", info().name,
         local_memory_bytes(device), device.info().name, device.info().local_memory_bytes);
  }
  launch.arguments = block_;
  launch.arguments.resize(code_on(device)->kernel().argument_bytes);  // Hidden slots may differ.
  launch.dynamic_local_bytes = dynamic_local_bytes_;
}

std::shared_ptr<Buffer> Kernel::buffer(size_t index) const {
  if (is_pointer(index)) return arguments_[index].buffer.lock();
  if (arguments_[index].state != State::Bound) return nullptr;
  if (std::shared_ptr<Buffer> buffer = arguments_[index].buffer.lock()) return buffer;
  fail(ErrorKind::InvalidArgument,
       "The buffer of argument {} ('{}') of the kernel '{}' has been released.", index,
       parameters()[index].name, info().name);
}

}  // namespace plait::core
