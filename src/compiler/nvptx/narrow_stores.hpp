#pragma once

#include <string>
#include <string_view>

namespace plait::compiler::nvptx {

// PTX lets a store take the low bits of a wider register, and LLVM relies on that. But if the
// register holds the result of floating-point arithmetic, NVIDIA's assembler (13.0) converts the
// number to an integer instead. This passes each such register through an integer `cvt` first.
std::string mend_narrow_stores(std::string_view ptx);

}  // namespace plait::compiler::nvptx
