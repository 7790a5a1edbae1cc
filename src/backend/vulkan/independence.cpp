#include "backend/vulkan/independence.hpp"

#include <algorithm>

namespace plait::backend::vulkan {
namespace {

bool concerns_sub_groups(uint32_t capability) {
  return (capability >= spv::CapabilityGroupNonUniform &&
          capability <= spv::CapabilityGroupNonUniformQuad) ||
         capability == spv::CapabilityGroups || capability == spv::CapabilitySubgroupBallotKHR ||
         capability == spv::CapabilitySubgroupVoteKHR ||
         capability == spv::CapabilityGroupNonUniformPartitionedNV ||
         capability == spv::CapabilityCooperativeMatrixNV;
}

bool sees_its_group(const Instruction& it) {
  return it.opcode == spv::OpControlBarrier ||
         (it.opcode == spv::OpVariable && it[2] == spv::StorageClassWorkgroup) ||
         (it.opcode == spv::OpCapability && concerns_sub_groups(it[0]));
}

bool sees_other_groups(const Instruction& it) {
  if (it.opcode == spv::OpDecorate || it.opcode == spv::OpMemberDecorate) {
    const uint32_t decoration = it[it.opcode == spv::OpDecorate ? 1 : 2];
    return decoration == spv::DecorationVolatile || decoration == spv::DecorationCoherent;
  }
  return (it.opcode >= spv::OpAtomicLoad && it.opcode <= spv::OpAtomicXor) ||
         it.opcode == spv::OpAtomicFAddEXT || it.opcode == spv::OpAtomicFMinEXT ||
         it.opcode == spv::OpAtomicFMaxEXT || it.opcode == spv::OpMemoryBarrier ||
         (it.opcode == spv::OpCapability && it[0] == spv::CapabilityVulkanMemoryModel);
}

}  // namespace

bool can_merge_groups(const SpirvWords& shader) {
  const std::vector<Instruction>& code = shader.instructions;
  const bool loops = std::ranges::count(code, spv::OpLoopMerge, &Instruction::opcode) != 0;
  return std::ranges::none_of(code, sees_its_group) &&
         !(loops && std::ranges::any_of(code, sees_other_groups));
}

}  // namespace plait::backend::vulkan
