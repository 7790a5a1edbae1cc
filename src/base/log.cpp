#include "base/log.hpp"

#include <cstdio>

#include "base/options.hpp"

namespace plait {

bool log_enabled(LogLevel level) noexcept {
  try {
    return options().log >= static_cast<uint64_t>(level);
  } catch (const std::exception&) {
    return true;  // The options are unreadable, and the user must hear why.
  }
}

void write_log(std::string_view sentence) noexcept {
  std::fprintf(stderr, "plait: %.*s\n", static_cast<int>(sentence.size()), sentence.data());
}

}  // namespace plait
