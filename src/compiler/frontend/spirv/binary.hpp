// A SPIR-V module, validated, split into instructions and indexed.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <spirv-tools/libspirv.h>
#include <spirv/unified1/spirv.hpp>

namespace plait::compiler::spirv {

using Id = uint32_t;
using Words = std::span<const uint32_t>;

// Throws InvalidBinary, for what the validator should have caught.
[[noreturn]] void malformed(std::string_view what);

// Throws Unsupported.
[[noreturn]] void unsupported(std::string_view what);

struct Instruction {
  spv::Op opcode = spv::OpNop;
  spv_ext_inst_type_t extended_set = SPV_EXT_INST_TYPE_NONE;
  bool is_print = false;  // debugPrintfEXT.
  Id type = 0;
  Id result = 0;
  Words operands;                // The words after the type and the result.
  llvm::SmallVector<Id, 4> ids;  // Those of them that are not literals.

  uint32_t operator[](size_t index) const;
  std::string text_at(size_t index) const;
  bool is_ignorable() const;  // Debug information and the like.
};

using Instructions = std::span<const Instruction>;

// Copies a module that has not been parsed, but for the instructions at which `replace` returns
// true. It gets all of their words as operands, and may append to the copy. A module that cannot be
// split into instructions comes back unchanged.
using Replace = llvm::function_ref<bool(const Instruction&, std::vector<uint32_t>& copy)>;
std::vector<uint32_t> rewritten(Words words, Replace replace);

std::string name_of(spv::Op opcode);
std::string name_of(spv::Capability capability);

enum class Flavor { Shader, Kernels };  // Vulkan's or OpenCL's.

class Binary {
 public:
  // Throws InvalidBinary, or Unsupported for a capability that is too new to validate.
  explicit Binary(Words words, Flavor flavor = Flavor::Shader);
  Binary(const Binary&) = delete;

  bool has_kernels() const { return flavor_ == Flavor::Kernels; }
  const Instruction& operator[](Id id) const;
  Instructions instructions() const { return instructions_; }
  const std::vector<spv::Capability>& capabilities() const { return capabilities_; }

  // The compute shader named `main`.
  Id entry_point() const { return entry_point_; }

  // What lies between OpFunction and OpFunctionEnd.
  Instructions body(Id function) const;

  // The decoration's first literal, or zero if it has none.
  std::optional<uint32_t> decoration(Id id, spv::Decoration which, uint32_t member = whole) const;
  // The literals of each time that it is given.
  llvm::ArrayRef<Words> decorations(Id id, spv::Decoration which, uint32_t member = whole) const;
  std::string name(Id id) const;

 private:
  static constexpr uint32_t whole = UINT32_MAX;

  bool parse();
  void mend_idle_conversions();
  void index(Instruction& instruction);
  void copy_decorations(Id group, Id target, uint32_t member);

  Flavor flavor_;
  std::vector<uint32_t> words_;
  std::vector<Instruction> instructions_;
  llvm::DenseMap<Id, const Instruction*> definitions_;
  llvm::DenseMap<Id, const Instruction*> names_;
  // By id, member and kind.
  std::map<std::tuple<Id, uint32_t, uint32_t>, llvm::SmallVector<Words, 1>> decorations_;
  std::vector<spv::Capability> capabilities_;
  Id entry_point_ = 0;
};

}  // namespace plait::compiler::spirv
