#include "base/options.hpp"

#include <array>
#include <charconv>
#include <cstdlib>

#include "base/error.hpp"

namespace plait {
namespace {

void parse(std::string_view /*name*/, std::string_view text, std::string& value) {
  value = text;
}

void parse(std::string_view name, std::string_view text, uint64_t& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) {
    fail(ErrorKind::InvalidArgument, "{} is '{}', but must be a whole number.", name, text);
  }
}

void parse(std::string_view name, std::string_view text, bool& value) {
  if (text != "0" && text != "1") {
    fail(ErrorKind::InvalidArgument, "{} is '{}', but must be 0 or 1.", name, text);
  }
  value = text == "1";
}

std::string_view variable_or(const char* name, std::string_view fallback) {
  const char* text = std::getenv(name);
  return text != nullptr && *text != '\0' ? text : fallback;
}

}  // namespace

Options Options::from_environment() {
  Options parsed;
#define PLAIT_PARSE_OPTION(type, member, name, fallback, help) \
  parse(name, variable_or(name, fallback), parsed.member);
  PLAIT_OPTIONS(PLAIT_PARSE_OPTION)
  return parsed;
}

const Options& options() {
  // Never destroyed: Plait's threads may outlive static destructors.
  static const Options& parsed = *new Options(Options::from_environment());
  return parsed;
}

std::span<const OptionHelp> option_help() {
#define PLAIT_DESCRIBE_OPTION(type, member, name, fallback, help) OptionHelp{name, fallback, help},
  static constexpr std::array table{PLAIT_OPTIONS(PLAIT_DESCRIBE_OPTION)};
  return table;
}

}  // namespace plait
