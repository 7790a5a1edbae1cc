// From the SPIR-V of OpenCL kernels to kernel IR. Unlike a shader's, their functions stay functions
// and their pointers are addresses, so the result links with any other object.
#pragma once

#include "compiler/frontend/opencl/options.hpp"
#include "compiler/frontend/spirv/declarations.hpp"

namespace plait::compiler::spirv {

std::unique_ptr<llvm::Module> translate_kernels(llvm::LLVMContext& context, const Binary& binary,
                                                std::span<const Specialization> constants,
                                                const opencl::CompileOptions& options);

}  // namespace plait::compiler::spirv
