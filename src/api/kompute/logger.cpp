#include "kompute/logger/Logger.hpp"

#include <fmt/args.h>

namespace kp::detail {

void write_log(const char* level, const std::string& format,
               std::initializer_list<LogValue> values) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const LogValue& value : values) {
    using enum LogValue::Kind;
    if (value.kind == Text) arguments.push_back(value.text);
    if (value.kind == Float) arguments.push_back(static_cast<float>(value.real));
    if (value.kind == Double) arguments.push_back(value.real);
    if (value.kind == Signed) arguments.push_back(static_cast<int64_t>(value.bits));
    if (value.kind == Unsigned) arguments.push_back(value.bits);
  }
  fmt::print("[{}] {}\n", level, fmt::vformat(format, arguments));
}

}  // namespace kp::detail
