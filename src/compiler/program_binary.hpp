// The form in which users store a module. Every later release must read what this one writes.
#pragma once

#include <memory>

#include "device/module.hpp"

namespace plait::compiler {

Bytes write_program_binary(const Module& module);

// Throws InvalidBinary, saying what is wrong.
std::shared_ptr<const Module> read_program_binary(ByteView binary);

}  // namespace plait::compiler
