// A compiled program as plain data: what a front end makes and a device loads.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/digest.hpp"
#include "device/image.hpp"
#include "device/shader.hpp"

namespace plait {

using Size3 = std::array<uint64_t, 3>;

constexpr uint64_t volume(const Size3& size) {
  return size[0] * size[1] * size[2];
}

// The same on every processor, so that a kernel's results are too.
constexpr unsigned cpu_sub_group_size = 16;
constexpr unsigned gpu_sub_group_size = 32;
// Those that a kernel may require instead, on either.
constexpr std::array<uint64_t, 3> sub_group_sizes{8, 16, 32};

enum class AddressSpace { Private, Global, Constant, Local };

// A kernel takes one block of bytes, in which each parameter has a slot.
enum class ParameterKind {
  Value,   // The slot holds the value.
  Buffer,  // 8 bytes, which the back end fills with the address of a Binding; zero is null.
  Local,   // 8 bytes: an offset into the dispatch's dynamic local memory.
};

// Who supplies a parameter. Hidden ones follow the user's.
enum class ParameterRole {
  User,
  PrintBuffer,
  Variables,    // The buffer that holds the program-scope variables.
  BufferSize,   // A 64-bit integer: the bytes bound to the parameter `describes`.
  ImageShape,   // Half of its ImageShape, as a 64-bit integer. The whole is aligned to its size.
  ImageLayout,  // A word of one. These come first, in the order of their images.
};

// Offsets into dynamic local memory and the starts of allocations are multiples of this.
constexpr uint64_t memory_alignment = 128;

struct Parameter {
  ParameterKind kind = ParameterKind::Value;
  ParameterRole role = ParameterRole::User;
  uint32_t offset = 0;  // Of the slot, naturally aligned.
  uint32_t size = 0;
  uint32_t describes = 0;
  bool is_integer = false;  // A scalar integer, which a variant may take as a constant.
  // An image's format or a sampler. All code takes it as a constant, and so has no switch on it.
  bool is_fixed = false;
  bool may_write = false;  // False if the kernel provably only reads this buffer.

  // As the source declares it.
  std::string name;
  std::string type_name;
  AddressSpace address_space = AddressSpace::Private;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
  bool is_sampler = false;              // A Value: its bits, in 64.
  std::optional<ImageParameter> image;  // A Buffer: its texels.
};

struct KernelInfo {
  std::string name;
  std::vector<Parameter> parameters;
  uint32_t argument_bytes = 0;
  uint64_t static_local_bytes = 0;
  std::optional<Size3> required_local_size;
  uint32_t required_sub_group_size = 0;  // Zero if the device chooses.
  bool uses_intel_shuffles = false;
  bool allows_uneven_groups = false;  // The local size need not divide the global size.
  // False if it provably follows no pointer but its parameters, and never learns their values.
  bool uses_addresses = false;
  bool uses_groups = true;  // False if the local size is unlikely to matter to a CPU's code.
  std::string attributes;   // As CL_KERNEL_ATTRIBUTES spells them.
  std::optional<ShaderInterface> shader;

  unsigned sub_group_size(bool on_gpu) const {
    if (required_sub_group_size != 0) return required_sub_group_size;
    if (!on_gpu) return cpu_sub_group_size;
    // CLBlast takes a GPU with these shuffles for one of Intel's, whose sub-groups it counts as 8.
    return uses_intel_shuffles ? 8 : gpu_sub_group_size;
  }
};

enum class ModuleStage { Object, Library, Executable };

// A kernel's machine code, made ahead of time by this build of Plait.
struct ShippedCode {
  Digest key;  // Of the module, the kernel and the launch facts.
  std::string processor;
  std::string features;
  Bytes code;
};

struct Module {
  ModuleStage stage = ModuleStage::Executable;
  std::string options;
  Bytes bitcode;  // The front end's output, before any lowering.
  Digest digest;  // Of the three above.

  // What a shader was made from. The digest covers these too.
  std::vector<uint32_t> spirv;
  std::vector<Specialization> specializations;

  // Derived from the bitcode of an executable.
  std::vector<KernelInfo> kernels;
  std::vector<std::string> print_strings;  // The formats and literals that printf refers to.
  bool has_inline_ptx = false;             // Such a module runs on CUDA alone.
  uint64_t variable_bytes = 0;             // Of the program-scope variables.
  bool has_constructors = false;           // Of those variables.

  std::vector<ShippedCode> shipped_code;
};

}  // namespace plait
