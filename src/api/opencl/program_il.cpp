// Programs that are given as SPIR-V.
#include <cstring>

#include "api/opencl/entry.hpp"
#include "compiler/spirv_program.hpp"

namespace plait::opencl {
namespace {

cl_program create_with_il(cl_context context, const void* il, size_t length) {
  auto program =
      std::make_unique<_cl_program>(context, _cl_program::Origin::Il, checked(context).devices);
  require(il != nullptr && length != 0 && length % sizeof(uint32_t) == 0, CL_INVALID_VALUE,
          "The SPIR-V is null, or its {} bytes are not one or more words.", length);
  program->il.resize(length / sizeof(uint32_t));
  std::memcpy(program->il.data(), il, length);
  try {
    program->constant_sizes = compiler::specialization_sizes(program->il);
  } catch (const Error& error) {
    throw Failure(CL_INVALID_VALUE, error.what());
  }
  return program.release();
}

void set_specialization_constant(cl_program handle, cl_uint id, size_t size, const void* value) {
  _cl_program& program = checked(handle);
  require(program.origin == _cl_program::Origin::Il, CL_INVALID_PROGRAM,
          "The program was not made from SPIR-V.");
  const auto known = program.constant_sizes.find(id);
  require(known != program.constant_sizes.end(), CL_INVALID_SPEC_ID,
          "The program has no specialization constant {}.", id);
  require(value != nullptr && size == known->second, CL_INVALID_VALUE,
          "The specialization constant {} takes {} bytes, but was given {}.", id, known->second,
          value != nullptr ? size : 0);
  const std::scoped_lock lock(program.mutex);
  std::erase_if(program.specializations, [&](const Specialization& it) { return it.id == id; });
  const auto* bytes = static_cast<const std::byte*>(value);
  program.specializations.push_back({id, {bytes, bytes + size}});
}

}  // namespace

void add_il_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clCreateProgramWithIL, create_with_il);
  PLAIT_ENTRY(clSetProgramSpecializationConstant, set_specialization_constant);
}

void add_il_extensions(ExtensionTable& table) {
  PLAIT_EXTENSION(clCreateProgramWithILKHR, create_with_il);
}

}  // namespace plait::opencl
