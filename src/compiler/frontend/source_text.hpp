#pragma once

#include <string>
#include <string_view>

namespace plait::compiler {

// Drops what saving and loading files leaves in a source: closing nulls, and the byte order marks
// of all the files that were joined to make it. Throws BuildFailed for UTF-16.
std::string clean_source(std::string_view name, std::string_view text);

}  // namespace plait::compiler
