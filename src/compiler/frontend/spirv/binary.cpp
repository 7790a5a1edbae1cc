#include "compiler/frontend/spirv/binary.hpp"

#include <unordered_map>

#include <llvm/ADT/bit.h>
#include <spirv-tools/libspirv.hpp>
#include <spirv/unified1/NonSemanticDebugPrintf.h>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace plait::compiler::spirv {
namespace {

// The newest, which takes every older version of SPIR-V too.
constexpr spv_target_env environment = SPV_ENV_VULKAN_1_3;
constexpr size_t header_words = 5;
constexpr uint32_t capability_head = 2 << spv::WordCountShift | spv::OpCapability;

std::optional<std::string> known_name(uint32_t capability) {
  const std::vector<uint32_t> module{spv::MagicNumber, spv::Version, 0, 1, 0,
                                     capability_head,  capability};
  std::string text;
  if (!spvtools::SpirvTools(environment)
           .Disassemble(module, &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER)) {
    return std::nullopt;
  }
  return llvm::StringRef(text).trim().split(' ').second.str();
}

void refuse_unknown_capabilities(Words words) {
  for (size_t at = header_words; at + 1 < words.size() && words[at] == capability_head; at += 2) {
    if (known_name(words[at + 1])) continue;
    fail(ErrorKind::Unsupported,
         "The SPIR-V declares capability {}, which is newer than this release's SPIR-V validator.",
         words[at + 1]);
  }
}

// glslang emits OpUConvert in constants for every version, and drivers take it. Before SPIR-V 1.4
// the validator wants this extension for it.
std::vector<uint32_t> with_unsigned_constant_conversions(Words words) {
  constexpr std::array<char, 28> name{"SPV_AMD_gpu_shader_int16"};
  const auto literal = std::bit_cast<std::array<uint32_t, name.size() / sizeof(uint32_t)>>(name);
  size_t at = header_words;
  while (at + 1 < words.size() && words[at] == capability_head) at += 2;
  std::vector<uint32_t> extended(words.begin(), words.begin() + at);
  extended.push_back((1 + literal.size()) << spv::WordCountShift | spv::OpExtension);
  llvm::append_range(extended, literal);
  llvm::append_range(extended, words.subspan(at));
  return extended;
}

// From SPIR-V 1.4 on, an entry point lists every variable that it uses. LLVM's translator leaves
// some out, and nothing here reads a kernel's list, so the validator gets one with all of them.
std::vector<uint32_t> with_whole_interfaces(Words words, Instructions instructions) {
  constexpr uint32_t version_1_4 = 0x10400;
  constexpr size_t most_words = 0xffff;
  std::vector<Id> variables;
  for (const Instruction& it : instructions) {
    if (it.opcode == spv::OpVariable && it[0] != spv::StorageClassFunction)
      variables.push_back(it.result);
  }
  return rewritten(words, [&](const Instruction& it, std::vector<uint32_t>& copy) {
    if (it.opcode != spv::OpEntryPoint || words[1] < version_1_4 || it.operands.size() < 3)
      return false;
    const size_t kept = 2 + it.text_at(2).size() / sizeof(uint32_t) + 1;
    const size_t count = 1 + kept + variables.size();
    if (kept > it.operands.size() || count > most_words) return false;
    copy.push_back(count << spv::WordCountShift | spv::OpEntryPoint);
    llvm::append_range(copy, it.operands.first(kept));
    llvm::append_range(copy, variables);
    return true;
  });
}

// No result depends on it, and glslang's is often invalid: for an array whose length is a
// specialization constant, say, and for a buffer reference it does not even parse.
std::vector<uint32_t> without_debug_information(Words words) {
  std::optional<Id> debug_set;
  return rewritten(words, [&](const Instruction& it, std::vector<uint32_t>&) {
    if (it.opcode == spv::OpExtInstImport && it.operands.size() > 1 &&
        it.text_at(1) == "NonSemantic.Shader.DebugInfo.100") {
      debug_set = it[0];
    }
    return it.opcode == spv::OpExtInst && it[2] == debug_set;
  });
}

void validate(Words words, spv_target_env rules) {
  // Drivers take all of these, whether or not the program enabled the feature.
  spvtools::ValidatorOptions lenient;
  lenient.SetScalarBlockLayout(true);
  lenient.SetWorkgroupScalarBlockLayout(true);
  lenient.SetAllowLocalSizeId(true);
  lenient.SetFriendlyNames(false);

  std::string complaint;
  spvtools::SpirvTools tools(rules);
  tools.SetMessageConsumer(
      [&](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
        if (level <= SPV_MSG_ERROR && complaint.empty()) complaint = message;
      });
  if (tools.Validate(words.data(), words.size(), lenient)) return;
  refuse_unknown_capabilities(words);
  malformed(llvm::StringRef(complaint).rtrim(".\n"));
}

}  // namespace

void malformed(std::string_view what) {
  fail(ErrorKind::InvalidBinary, "The code is not valid SPIR-V: {}.", what);
}

void unsupported(std::string_view what) {
  fail(ErrorKind::Unsupported, "The SPIR-V uses {}, which Plait does not support.", what);
}

std::vector<uint32_t> rewritten(Words words, Replace replace) {
  if (words.size() < header_words || words[0] != spv::MagicNumber)
    return {words.begin(), words.end()};
  std::vector<uint32_t> copy(words.begin(), words.begin() + header_words);
  for (Words rest = words.subspan(header_words); !rest.empty();) {
    const size_t count = rest[0] >> spv::WordCountShift;
    if (count == 0 || count > rest.size()) return {words.begin(), words.end()};
    const Instruction it{.opcode = static_cast<spv::Op>(rest[0] & spv::OpCodeMask),
                         .operands = rest.subspan(1, count - 1)};
    if (!replace(it, copy)) llvm::append_range(copy, rest.first(count));
    rest = rest.subspan(count);
  }
  return copy;
}

std::string name_of(spv::Op opcode) {
  return fmt::format("Op{}", spvOpcodeString(opcode));
}

std::string name_of(spv::Capability capability) {
  return known_name(capability).value_or(std::to_string(capability));
}

uint32_t Instruction::operator[](size_t index) const {
  if (index >= operands.size()) malformed(name_of(opcode) + " has too few operands");
  return operands[index];
}

std::string Instruction::text_at(size_t index) const {
  const std::string_view rest = as_text(std::as_bytes(operands.subspan(index)));
  return std::string(rest.substr(0, rest.find('\0')));
}

bool Instruction::is_ignorable() const {
  if (opcode != spv::OpExtInst) {
    return opcode == spv::OpNop || opcode == spv::OpLine || opcode == spv::OpNoLine;
  }
  return llvm::is_contained({SPV_EXT_INST_TYPE_DEBUGINFO, SPV_EXT_INST_TYPE_OPENCL_DEBUGINFO_100,
                             SPV_EXT_INST_TYPE_NONSEMANTIC_SHADER_DEBUGINFO_100,
                             SPV_EXT_INST_TYPE_NONSEMANTIC_UNKNOWN},
                            extended_set) &&
         !is_print;
}

Binary::Binary(Words words, Flavor flavor) : flavor_(flavor), words_(words.begin(), words.end()) {
  if (!words_.empty() && words_[0] == llvm::byteswap(spv::MagicNumber)) {
    for (uint32_t& word : words_) word = llvm::byteswap(word);
  }
  if (words_.size() < header_words || words_[0] != spv::MagicNumber) {
    malformed(fmt::format("its {} words do not begin with a SPIR-V header", words_.size()));
  }
  words_ = without_debug_information(words_);
  const bool is_parsed = parse();
  mend_idle_conversions();
  if (has_kernels()) {
    // The validator's rules for OpenCL predate most extensions, and the reader checks what it
    // needs.
    validate(with_whole_interfaces(words_, instructions_), SPV_ENV_UNIVERSAL_1_6);
  } else {
    validate(with_unsigned_constant_conversions(words_), environment);
  }
  if (!is_parsed) malformed("it cannot be parsed");
  for (Instruction& instruction : instructions_) index(instruction);
  if (has_kernels() && !llvm::is_contained(capabilities_, spv::CapabilityKernel)) {
    fail(ErrorKind::InvalidBinary, "The SPIR-V is not for OpenCL: it lacks the capability Kernel.");
  }
  if (!has_kernels() && entry_point_ == 0) {
    fail(ErrorKind::InvalidBinary, "The SPIR-V has no compute entry point named 'main'.");
  }
}

bool Binary::parse() {
  const auto add = [](void* list, const spv_parsed_instruction_t* parsed) {
    const size_t skipped = 1 + (parsed->type_id != 0 ? 1 : 0) + (parsed->result_id != 0 ? 1 : 0);
    Instruction instruction{.opcode = static_cast<spv::Op>(parsed->opcode),
                            .extended_set = parsed->ext_inst_type,
                            .type = parsed->type_id,
                            .result = parsed->result_id,
                            .operands = Words(parsed->words, parsed->num_words).subspan(skipped)};
    for (const spv_parsed_operand_t& operand : std::span(parsed->operands, parsed->num_operands)) {
      if (operand.type == SPV_OPERAND_TYPE_ID) {
        instruction.ids.push_back(parsed->words[operand.offset]);
      }
    }
    static_cast<std::vector<Instruction>*>(list)->push_back(std::move(instruction));
    return SPV_SUCCESS;
  };
  const spvtools::Context context(environment);
  return spvBinaryParse(context.CContext(), &instructions_, words_.data(), words_.size(), nullptr,
                        add, nullptr) == SPV_SUCCESS;
}

// glslang 12 converts a 16-bit float to its own type, which only the validator minds.
void Binary::mend_idle_conversions() {
  std::unordered_map<Id, Id> types;
  for (Instruction& instruction : instructions_) {
    types[instruction.result] = instruction.type;
    if (instruction.opcode != spv::OpFConvert || types[instruction[0]] != instruction.type)
      continue;
    instruction.opcode = spv::OpCopyObject;
    constexpr ptrdiff_t before_operands = 3;
    uint32_t& head = words_[instruction.operands.data() - words_.data() - before_operands];
    head = (head & ~spv::OpCodeMask) | spv::OpCopyObject;
  }
}

void Binary::index(Instruction& instruction) {
  if (instruction.result != 0) definitions_[instruction.result] = &instruction;
  const auto decorate = [&](uint32_t member, size_t at) {
    decorations_[{instruction[0], member, instruction[at]}].push_back(
        instruction.operands.subspan(at + 1));
  };
  switch (instruction.opcode) {
    case spv::OpCapability:
      capabilities_.push_back(static_cast<spv::Capability>(instruction[0]));
      break;
    case spv::OpEntryPoint:
      if (instruction[0] == spv::ExecutionModelGLCompute && instruction.text_at(2) == "main") {
        entry_point_ = instruction[1];
      }
      break;
    case spv::OpName:
      names_[instruction[0]] = &instruction;
      break;
    case spv::OpDecorate:
      decorate(whole, 1);
      break;
    case spv::OpMemberDecorate:
      decorate(instruction[1], 2);
      break;
    case spv::OpGroupDecorate:
      for (const Id target : instruction.operands.subspan(1)) {
        copy_decorations(instruction[0], target, whole);
      }
      break;
    case spv::OpGroupMemberDecorate:
      for (size_t at = 1; at < instruction.operands.size(); at += 2) {
        copy_decorations(instruction[0], instruction[at], instruction[at + 1]);
      }
      break;
    case spv::OpExtInst:
      instruction.is_print = instruction[1] == NonSemanticDebugPrintfDebugPrintf &&
                             (*this)[instruction[0]].text_at(0) == "NonSemantic.DebugPrintf";
      break;
    default:
      break;
  }
}

void Binary::copy_decorations(Id group, Id target, uint32_t member) {
  for (auto it = decorations_.lower_bound({group, whole, 0});
       it != decorations_.end() && std::get<0>(it->first) == group; ++it) {
    if (target != group) decorations_[{target, member, std::get<2>(it->first)}].append(it->second);
  }
}

const Instruction& Binary::operator[](Id id) const {
  const auto found = definitions_.find(id);
  if (found == definitions_.end()) malformed(fmt::format("%{} is not defined", id));
  return *found->second;
}

Instructions Binary::body(Id function) const {
  const Instructions rest = instructions().subspan(&(*this)[function] - instructions_.data() + 1);
  return {rest.begin(), std::ranges::find(rest, spv::OpFunctionEnd, &Instruction::opcode)};
}

std::optional<uint32_t> Binary::decoration(Id id, spv::Decoration which, uint32_t member) const {
  const llvm::ArrayRef<Words> given = decorations(id, which, member);
  if (given.empty()) return std::nullopt;
  return given.back().empty() ? 0 : given.back().front();
}

llvm::ArrayRef<Words> Binary::decorations(Id id, spv::Decoration which, uint32_t member) const {
  const auto found = decorations_.find({id, member, which});
  if (found == decorations_.end()) return {};
  return found->second;
}

std::string Binary::name(Id id) const {
  const Instruction* named = names_.lookup(id);
  return named != nullptr ? named->text_at(1) : "";
}

}  // namespace plait::compiler::spirv
