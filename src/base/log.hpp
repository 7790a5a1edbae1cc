#pragma once

#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace plait {

// The values are those of PLAIT_LOG.
enum class LogLevel { Warning = 1, FailedCall = 2, Detail = 3 };

bool log_enabled(LogLevel level) noexcept;
void write_log(std::string_view sentence) noexcept;

template <typename... Args>
void log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
  if (log_enabled(level)) write_log(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace plait
