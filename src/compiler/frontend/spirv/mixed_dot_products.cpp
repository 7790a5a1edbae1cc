#include "compiler/frontend/spirv/mixed_dot_products.hpp"

#include "compiler/frontend/spirv/binary.hpp"

namespace plait::compiler::spirv {
namespace {

constexpr std::string_view extension = "SPV_VALVE_mixed_float_dot_product";
constexpr uint32_t capability = 6912;
constexpr uint32_t opcode = 6916;
constexpr size_t id_bound_word = 3;

// The operands are the result's type, the result, two vectors and the sum so far.
void append_dot_product(std::vector<uint32_t>& module, const Instruction& it, Id half) {
  const auto emit = [&](spv::Op what, std::initializer_list<uint32_t> operands) {
    module.push_back((1 + operands.size()) << spv::WordCountShift | what);
    llvm::append_range(module, operands);
    return operands.begin()[1];
  };
  const auto new_id = [&] { return module[id_bound_word]++; };
  const auto term = [&](uint32_t lane) {
    const auto factor = [&](Id vector) {
      const Id narrow = emit(spv::OpCompositeExtract, {half, new_id(), vector, lane});
      return emit(spv::OpFConvert, {it[0], new_id(), narrow});
    };
    return emit(spv::OpFMul, {it[0], new_id(), factor(it[2]), factor(it[3])});
  };
  const Id partial = emit(spv::OpFAdd, {it[0], new_id(), term(0), it[4]});
  emit(spv::OpFAdd, {it[0], it[1], term(1), partial});
}

}  // namespace

std::vector<uint32_t> without_mixed_dot_products(Words words) {
  Id half = 0;
  return rewritten(words, [&](const Instruction& it, std::vector<uint32_t>& module) {
    if (it.opcode == spv::OpTypeFloat && it[1] == 16) half = it[0];
    const bool is_dot_product = it.opcode == opcode && it.operands.size() == 5;
    if (is_dot_product) append_dot_product(module, it, half);
    return is_dot_product || (it.opcode == spv::OpCapability && it[0] == capability) ||
           (it.opcode == spv::OpExtension && it.text_at(0) == extension);
  });
}

}  // namespace plait::compiler::spirv
