// KP_LOG_INFO("{} of {:.1f}", done, total) and its kin write a line to standard output. The formats
// are those of {fmt}, which the program does not need.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <sstream>
#include <string>
#include <type_traits>

#define KOMPUTE_LOG_LEVEL_TRACE 0
#define KOMPUTE_LOG_LEVEL_DEBUG 1
#define KOMPUTE_LOG_LEVEL_INFO 2
#define KOMPUTE_LOG_LEVEL_WARN 3
#define KOMPUTE_LOG_LEVEL_ERROR 4
#define KOMPUTE_LOG_LEVEL_CRITICAL 5
#define KOMPUTE_LOG_LEVEL_OFF 6

#ifndef KOMPUTE_OPT_LOG_LEVEL
#if defined(KOMPUTE_OPT_LOG_LEVEL_DISABLED) && KOMPUTE_OPT_LOG_LEVEL_DISABLED
#define KOMPUTE_OPT_LOG_LEVEL KOMPUTE_LOG_LEVEL_OFF
#else
#define KOMPUTE_OPT_LOG_LEVEL KOMPUTE_LOG_LEVEL_INFO
#endif
#endif

namespace kp {
namespace detail {

struct LogValue {
  enum class Kind { Signed, Unsigned, Float, Double, Text };

  LogValue(float value) : kind(Kind::Float), real(value) {}
  LogValue(double value) : kind(Kind::Double), real(value) {}
  LogValue(bool value) : text(value ? "true" : "false") {}
  LogValue(char value) : text(1, value) {}
  template <typename T, std::enable_if_t<std::is_integral<T>::value, int> = 0>
  LogValue(T value)
      : kind(std::is_signed<T>::value ? Kind::Signed : Kind::Unsigned),
        bits(static_cast<uint64_t>(value)) {}
  template <typename T, std::enable_if_t<!std::is_integral<T>::value, int> = 0>
  LogValue(const T& value) {
    std::ostringstream stream;
    stream << value;
    text = stream.str();
  }

  Kind kind = Kind::Text;
  uint64_t bits = 0;
  double real = 0;
  std::string text;
};

[[gnu::visibility("default")]] void write_log(const char* level, const std::string& format,
                                              std::initializer_list<LogValue> values);

template <typename... Values>
void log(const char* level, const std::string& format, const Values&... values) {
  write_log(level, format, {LogValue(values)...});
}

}  // namespace detail
}  // namespace kp

#if KOMPUTE_OPT_LOG_LEVEL <= KOMPUTE_LOG_LEVEL_TRACE
#define KP_LOG_TRACE(...) ::kp::detail::log("trace", __VA_ARGS__)
#else
#define KP_LOG_TRACE(...) static_cast<void>(0)
#endif

#if KOMPUTE_OPT_LOG_LEVEL <= KOMPUTE_LOG_LEVEL_DEBUG
#define KP_LOG_DEBUG(...) ::kp::detail::log("debug", __VA_ARGS__)
#else
#define KP_LOG_DEBUG(...) static_cast<void>(0)
#endif

#if KOMPUTE_OPT_LOG_LEVEL <= KOMPUTE_LOG_LEVEL_INFO
#define KP_LOG_INFO(...) ::kp::detail::log("info", __VA_ARGS__)
#else
#define KP_LOG_INFO(...) static_cast<void>(0)
#endif

#if KOMPUTE_OPT_LOG_LEVEL <= KOMPUTE_LOG_LEVEL_WARN
#define KP_LOG_WARN(...) ::kp::detail::log("warn", __VA_ARGS__)
#else
#define KP_LOG_WARN(...) static_cast<void>(0)
#endif

#if KOMPUTE_OPT_LOG_LEVEL <= KOMPUTE_LOG_LEVEL_ERROR
#define KP_LOG_ERROR(...) ::kp::detail::log("error", __VA_ARGS__)
#else
#define KP_LOG_ERROR(...) static_cast<void>(0)
#endif
