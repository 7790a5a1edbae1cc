// Images and samplers. In kernel IR they have Clang's types, "spirv.Image" and "spirv.Sampler".
#pragma once

#include <llvm/IR/Module.h>

#include "device/launch_facts.hpp"

namespace plait::compiler {

std::optional<ImageParameter> as_image(const llvm::Type& type);
bool is_sampler(const llvm::Type& type);

// Whether `lower_images` takes the place of this function.
bool is_image_function(const llvm::Function& function);

// Makes each image a pointer to its texels, and each sampler a 64-bit integer.
void lower_image_types(llvm::Module& module);

// Once the program's own functions are inlined, turns the calls on images into calls of the library
// for the formats and samplers in `facts`.
void lower_images(llvm::Function& function, const KernelInfo& kernel, const LaunchFacts& facts);

}  // namespace plait::compiler
