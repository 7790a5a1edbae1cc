#include "cli/spirv_header.hpp"

#include <algorithm>
#include <vector>

#include <fmt/ranges.h>

#include "base/error.hpp"

namespace plait::cli {
namespace {

// As CMake's MAKE_C_IDENTIFIER does.
std::string to_identifier(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(name, [](unsigned char it) { return std::isalnum(it) == 0; }, '_');
  return name.empty() || std::isdigit(name.front()) != 0 ? "_" + name : name;
}

std::vector<std::string_view> split_namespace(std::string_view whole) {
  std::vector<std::string_view> names;
  for (size_t start = 0; !whole.empty() && start <= whole.size();
       start += names.back().size() + 2) {
    names.push_back(whole.substr(start, whole.find("::", start) - start));
    if (to_identifier(names.back()) != names.back()) {
      fail(ErrorKind::InvalidArgument, "'{}' is not the name of a C++ namespace.", whole);
    }
  }
  return names;
}

}  // namespace

std::string spirv_header(std::span<const uint32_t> spirv, std::string_view file_name,
                         std::string_view name_space) {
  constexpr size_t words_per_line = 8;
  std::string array = to_identifier(file_name);
  std::ranges::transform(array, array.begin(), [](unsigned char it) { return std::toupper(it); });
  const std::vector<std::string_view> namespaces = split_namespace(name_space);

  std::string text =
      "// Made by plait compile.\n#pragma once\n\n#include <array>\n#include <cstdint>\n\n";
  for (const std::string_view name : namespaces) text += fmt::format("namespace {} {{\n", name);
  text += fmt::format("const std::array<uint32_t, {}> {} = {{{{\n", spirv.size(), array);
  for (size_t at = 0; at < spirv.size(); at += words_per_line) {
    const auto line = spirv.subspan(at, std::min(words_per_line, spirv.size() - at));
    text += fmt::format("    {:#010x},\n", fmt::join(line, ", "));
  }
  text += "}};\n";
  for (size_t closed = 0; closed < namespaces.size(); ++closed) text += "}\n";
  return text;
}

}  // namespace plait::cli
