// From source text to a Module. Nothing here needs a device.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "device/module.hpp"

namespace plait::compiler {

struct SourceFile {
  std::string name;  // For messages and, of a header, for #include.
  std::string text;
};

struct Built {
  std::shared_ptr<const Module> module;
  std::string log;  // Warnings.
};

// These three throw InvalidOptions, or BuildFailed with the whole log. An executable has been
// checked for every mistake that a user can make, so loading its kernels does not fail on one.

// To an object, as clCompileProgram does.
Built compile_opencl(const SourceFile& source, std::string_view options,
                     std::span<const SourceFile> headers = {});

// Objects and libraries to an executable or, with -create-library, to a library.
Built link(std::span<const Module* const> inputs, std::string_view options);

// To an executable, through the disk cache.
Built build_opencl(const SourceFile& source, std::string_view options);

// Whether the options of a build or a link have -cl-plait-remarks.
bool asks_for_remarks(std::string_view options);

// For an executable with program-scope variables or constructors: one whose kernels, run once in
// order on a buffer of zeros, give the variables their first values. Null if zeros are all they
// need.
std::shared_ptr<const Module> build_initializer(const Module& program);

// What kernels may use, on every device.
std::span<const std::string_view> opencl_c_extensions();
std::span<const std::string_view> opencl_c_features();

}  // namespace plait::compiler
