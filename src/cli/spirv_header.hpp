#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace plait::cli {

// A C++14 header with the words in a std::array. For "blur.comp.spv" that is BLUR_COMP_SPV.
std::string spirv_header(std::span<const uint32_t> spirv, std::string_view file_name,
                         std::string_view name_space);

}  // namespace plait::cli
