#include "backend/vulkan/regroup.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace plait::backend::vulkan {
namespace {

using Id = uint32_t;
using Id3 = std::array<Id, 3>;
using Words = std::vector<uint32_t>;

constexpr uint64_t longest_row = 65'535;
constexpr uint32_t main_name = 'm' | 'a' << 8 | 'i' << 16 | 'n' << 24;

bool is_type(const Instruction& it) {
  return it.opcode >= spv::OpTypeVoid && it.opcode <= spv::OpTypeForwardPointer;
}

bool is_execution_mode(const Instruction& it) {
  return it.opcode == spv::OpExecutionMode || it.opcode == spv::OpExecutionModeId;
}

bool is_main(const Instruction& it) {
  return it.opcode == spv::OpEntryPoint && it[0] == spv::ExecutionModelGLCompute &&
         it[2] == main_name && it[3] == 0;
}

// The built-in variables that change become private ones, which the new entry point fills.
class Regrouper {
 public:
  Regrouper(SpirvWords shader, const Regrouping& plan)
      : shader_(std::move(shader)), code_(shader_.instructions), plan_(plan) {}

  SpirvWords run() && {
    const Instruction entry = *std::ranges::find_if(code_, is_main);
    make_built_ins_private();
    uint_ = find_or_declare(spv::OpTypeInt, {32, 0});
    const Id new_main = write_main(entry[1]);
    replace_entry_point(entry, new_main);
    insert_before(is_type, decorations_);
    insert_before([](const Instruction& it) { return it.opcode == spv::OpFunction; }, globals_);
    code_.insert(code_.end(), body_.begin(), body_.end());
    return std::move(shader_);
  }

 private:
  struct Variable {
    spv::BuiltIn meaning;
    Id type = 0;  // Of its value.
  };

  Id new_id() { return shader_.id_bound++; }

  void insert_before(auto test, const std::vector<Instruction>& added) {
    code_.insert(std::ranges::find_if(code_, test), added.begin(), added.end());
  }

  bool changes(uint32_t built_in) const {
    return built_in == spv::BuiltInWorkgroupId || built_in == spv::BuiltInNumWorkgroups ||
           built_in == spv::BuiltInGlobalInvocationId ||
           built_in == spv::BuiltInLocalInvocationId ||
           (plan_.merges && built_in == spv::BuiltInLocalInvocationIndex);
  }

  void make_built_ins_private() {
    std::map<Id, Id> pointees;
    std::set<Id> pointers;  // The variables, and what is derived from them.
    std::vector<Instruction> kept;
    for (Instruction& it : code_) {
      if (it.is_decoration(spv::DecorationBuiltIn)) {
        // Without its decoration, the size stays a plain constant of ones.
        if (plan_.merges && it[2] == spv::BuiltInWorkgroupSize) continue;
        if (changes(it[2])) {
          variables_[it[0]] = {static_cast<spv::BuiltIn>(it[2])};
          continue;
        }
      }
      if (it.opcode == spv::OpTypePointer) pointees[it[0]] = it[2];
      const bool is_variable = it.opcode == spv::OpVariable && variables_.contains(it[1]);
      const bool derives = it.opcode == spv::OpAccessChain || it.opcode == spv::OpCopyObject ||
                           it.opcode == spv::OpInBoundsAccessChain;
      if (is_variable || (derives && pointers.contains(it[2]))) {
        const Id pointee = pointees.at(it[0]);
        it.operands[0] = new_id();
        (is_variable ? kept : globals_)
            .push_back({spv::OpTypePointer, {it[0], spv::StorageClassPrivate, pointee}});
        pointers.insert(it[1]);
        if (is_variable) {
          it.operands[2] = spv::StorageClassPrivate;
          variables_[it[1]].type = pointee;
        }
      }
      kept.push_back(std::move(it));
    }
    code_ = std::move(kept);
  }

  // A type like these may be declared only once.
  Id find_or_declare(spv::Op opcode, Words operands) {
    for (const std::vector<Instruction>* list : {&code_, &globals_}) {
      for (const Instruction& it : *list) {
        if (it.opcode == opcode &&
            std::ranges::equal(std::span(it.operands).subspan(1), operands)) {
          return it[0];
        }
      }
    }
    operands.insert(operands.begin(), new_id());
    return globals_.emplace_back(Instruction{opcode, std::move(operands)})[0];
  }

  Id vector_type() { return find_or_declare(spv::OpTypeVector, {uint_, 3}); }

  Id add_value(std::vector<Instruction>& list, spv::Op opcode, Id type, Words operands) {
    operands.insert(operands.begin(), {type, new_id()});
    return list.emplace_back(Instruction{opcode, std::move(operands)})[1];
  }

  Id constant(uint32_t value) { return add_value(globals_, spv::OpConstant, uint_, {value}); }
  Id emit(spv::Op opcode, Id type, Words operands) {
    return add_value(body_, opcode, type, std::move(operands));
  }
  Id multiply_add(Id factor, uint32_t scale, Id term) {
    return emit(spv::OpIAdd, uint_, {emit(spv::OpIMul, uint_, {factor, constant(scale)}), term});
  }

  Id3 read(spv::BuiltIn built_in) {
    const Id pointer = find_or_declare(spv::OpTypePointer, {spv::StorageClassInput, vector_type()});
    const Id variable = add_value(globals_, spv::OpVariable, pointer, {spv::StorageClassInput});
    decorations_.push_back({spv::OpDecorate, {variable, spv::DecorationBuiltIn, built_in}});
    inputs_.push_back(variable);
    const Id vector = emit(spv::OpLoad, vector_type(), {variable});
    Id3 parts{};
    for (uint32_t axis = 0; axis < 3; ++axis) {
      parts[axis] = emit(spv::OpCompositeExtract, uint_, {vector, axis});
    }
    return parts;
  }

  void fill_variables(Id number, const Id3& local) {
    std::map<spv::BuiltIn, Id3> values{{spv::BuiltInLocalInvocationId, local}};
    uint64_t left = volume(plan_.groups);
    for (size_t axis = 0; axis < 3; ++axis) {
      const Id count = constant(plan_.groups[axis]);
      left /= plan_.groups[axis];
      const Id group = left == 1 ? number : emit(spv::OpUMod, uint_, {number, count});
      number = left == 1 ? constant(0) : emit(spv::OpUDiv, uint_, {number, count});
      values[spv::BuiltInNumWorkgroups][axis] = count;
      values[spv::BuiltInWorkgroupId][axis] = group;
      values[spv::BuiltInGlobalInvocationId][axis] =
          multiply_add(group, plan_.local_size[axis], local[axis]);
    }
    for (const auto& [id, variable] : variables_) {
      const bool is_index = variable.meaning == spv::BuiltInLocalInvocationIndex;
      const Id type = is_index ? uint_ : vector_type();
      const Id3& parts = values[variable.meaning];
      Id value = is_index ? constant(0)
                          : emit(spv::OpCompositeConstruct, type, {parts.begin(), parts.end()});
      if (variable.type != type) value = emit(spv::OpBitcast, variable.type, {value});
      body_.push_back({spv::OpStore, {id, value}});
    }
  }

  Id write_main(Id old_main) {
    const Id nothing = find_or_declare(spv::OpTypeVoid, {});
    const Id function =
        emit(spv::OpFunction, nothing, {0, find_or_declare(spv::OpTypeFunction, {nothing})});
    body_.push_back({spv::OpLabel, {new_id()}});
    const Id3 group = read(spv::BuiltInWorkgroupId);
    Id3 local = read(spv::BuiltInLocalInvocationId);
    Id number = multiply_add(group[1], plan_.grid()[0], group[0]);
    if (plan_.merges) {
      number = multiply_add(number, merged_group_items, local[0]);
      local.fill(constant(0));
    }
    const Id is_wanted = emit(spv::OpULessThan, find_or_declare(spv::OpTypeBool, {}),
                              {number, constant(volume(plan_.groups))});
    const Id work = new_id();
    const Id end = new_id();
    body_.insert(body_.end(), {{spv::OpSelectionMerge, {end, 0}},
                               {spv::OpBranchConditional, {is_wanted, work, end}},
                               {spv::OpLabel, {work}}});
    fill_variables(number, local);
    emit(spv::OpFunctionCall, nothing, {old_main});
    body_.insert(body_.end(), {{spv::OpBranch, {end}},
                               {spv::OpLabel, {end}},
                               {spv::OpReturn, {}},
                               {spv::OpFunctionEnd, {}}});
    return function;
  }

  void replace_entry_point(const Instruction& entry, Id new_main) {
    constexpr size_t first_variable = 4;
    std::vector<Instruction> added{
        {spv::OpEntryPoint, {spv::ExecutionModelGLCompute, new_main, main_name, 0}}};
    Words& listed = added[0].operands;
    for (const Id variable : std::span(entry.operands).subspan(first_variable)) {
      if (!variables_.contains(variable)) listed.push_back(variable);
    }
    // Before SPIR-V 1.4 an entry point lists only its inputs.
    if (shader_.version >= spirv_version(4)) {
      for (const auto& [id, variable] : variables_) listed.push_back(id);
    }
    listed.insert(listed.end(), inputs_.begin(), inputs_.end());
    for (const Instruction& it : code_) {
      if (!is_execution_mode(it) || it[0] != entry[1]) continue;
      const bool is_size =
          it[1] == spv::ExecutionModeLocalSize || it[1] == spv::ExecutionModeLocalSizeId;
      if (!is_size || !plan_.merges) added.emplace_back(it).operands[0] = new_main;
    }
    if (plan_.merges) {
      added.push_back({spv::OpExecutionMode,
                       {new_main, spv::ExecutionModeLocalSize, merged_group_items, 1, 1}});
    }
    const auto place =
        std::ranges::find(code_, spv::OpEntryPoint, &Instruction::opcode) - code_.begin();
    std::erase_if(code_, [](const Instruction& it) {
      return it.opcode == spv::OpEntryPoint || is_execution_mode(it);
    });
    code_.insert(code_.begin() + place, added.begin(), added.end());
  }

  SpirvWords shader_;
  std::vector<Instruction>& code_;
  const Regrouping& plan_;
  std::map<Id, Variable> variables_;
  std::vector<Instruction> decorations_;
  std::vector<Instruction> globals_;
  std::vector<Instruction> body_;
  std::vector<Id> inputs_;
  Id uint_ = 0;
};

}  // namespace

std::array<uint32_t, 2> Regrouping::grid() const {
  const uint64_t total = divide_up(volume(groups), merges ? merged_group_items : 1);
  const uint32_t rows = divide_up(total, longest_row);
  return {static_cast<uint32_t>(divide_up(total, rows)), rows};
}

SpirvWords regroup(SpirvWords shader, const Regrouping& plan) {
  return Regrouper(std::move(shader), plan).run();
}

}  // namespace plait::backend::vulkan
