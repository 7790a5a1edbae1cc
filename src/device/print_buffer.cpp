#include "device/print_buffer.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>

#include "device/print_record.hpp"

namespace plait {
namespace {

using print_record::Kind;
using Words = std::span<const uint64_t>;

// Keeps a mistaken width or precision from taking all memory.
constexpr int64_t largest_field = 1 << 16;

struct Argument {
  Kind kind = Kind::Integer;
  Words words;
};

// %[flags][width][.precision][vN][length]letter
struct Conversion {
  std::string flags;
  int width = 0;
  int precision = -1;
  unsigned bits = 32;
  char letter = 0;
};

template <typename T>
std::string format_value(const Conversion& conversion, const char* length, T value) {
  const std::string format = "%" + conversion.flags + "*.*" + length + conversion.letter;
  const auto print = [&](char* out, size_t size) {
    return std::snprintf(out, size, format.c_str(), conversion.width, conversion.precision, value);
  };
  std::string text(std::max(print(nullptr, 0), 0), '\0');
  print(text.data(), text.size() + 1);
  return text;
}

std::string format_number(const Conversion& conversion, Kind kind, uint64_t word) {
  if (std::string_view("aAeEfFgG").find(conversion.letter) != std::string_view::npos) {
    const auto whole = static_cast<double>(static_cast<int64_t>(word));
    return format_value(conversion, "", kind == Kind::Real ? std::bit_cast<double>(word) : whole);
  }
  if (conversion.letter == 'c') return format_value(conversion, "", static_cast<int>(word));
  const unsigned unused = 64 - conversion.bits;
  if (conversion.letter == 'd' || conversion.letter == 'i') {
    return format_value(conversion, "l", static_cast<int64_t>(word << unused) >> unused);
  }
  return format_value(conversion, "l", word << unused >> unused);
}

// Formats one record. It trusts nothing, since a faulty kernel can write anywhere.
class RecordPrinter {
 public:
  RecordPrinter(const Module& module, Words arguments) : module_(module), rest_(arguments) {}

  void print(std::string& out) {
    const char* format = string_of(take_argument());
    format_ = format != nullptr ? format : "";
    while (!format_.empty()) {
      const std::string_view start = format_;
      if (!take("%")) {
        out += take_while([](char letter) { return letter != '%'; });
      } else if (take("%")) {
        out += '%';
      } else if (!convert(parse_conversion(), out)) {
        out += start.substr(0, start.size() - format_.size());
      }
    }
  }

 private:
  Argument take_argument() {
    if (rest_.empty()) return {};
    const auto header = std::bit_cast<print_record::Argument>(rest_[0]);
    const Words words = rest_.subspan(1, std::min<size_t>(header.words, rest_.size() - 1));
    rest_ = rest_.subspan(1 + words.size());
    return {header.kind, words};
  }

  const char* string_of(const Argument& argument) const {
    if (argument.kind != Kind::Pointer || argument.words.size() != 2) return nullptr;
    const uint64_t index = argument.words[1] >> 32;
    if (index >= module_.print_strings.size()) return nullptr;
    const std::string& text = module_.print_strings[index];
    return text.c_str() + std::min<size_t>(argument.words[1] & UINT32_MAX, text.size());
  }

  bool take(std::string_view prefix) {
    if (!format_.starts_with(prefix)) return false;
    format_.remove_prefix(prefix.size());
    return true;
  }

  std::string_view take_while(const auto& predicate) {
    const std::string_view taken(format_.begin(), std::ranges::find_if_not(format_, predicate));
    format_.remove_prefix(taken.size());
    return taken;
  }

  int take_number() {
    int64_t number = 0;
    if (take("*")) {
      const Words words = take_argument().words;
      if (!words.empty()) number = static_cast<int64_t>(words[0]);
    }
    for (const char digit : take_while([](char it) { return it >= '0' && it <= '9'; })) {
      number = std::clamp<int64_t>(number, 0, largest_field) * 10 + (digit - '0');
    }
    return static_cast<int>(std::clamp(number, -largest_field, largest_field));
  }

  Conversion parse_conversion() {
    Conversion conversion;
    conversion.flags = take_while([](char it) { return std::strchr("-+ #0", it) != nullptr; });
    conversion.width = take_number();
    if (take(".")) conversion.precision = take_number();
    if (take("v")) take_number();  // The argument knows its own length.
    if (take("hh")) {
      conversion.bits = 8;
    } else if (take("ll") || take("l") || take("z") || take("t")) {
      conversion.bits = 64;
    } else if (!take("hl") && take("h")) {
      conversion.bits = 16;
    }
    if (!format_.empty()) {
      conversion.letter = format_[0];
      format_.remove_prefix(1);
    }
    return conversion;
  }

  bool convert(const Conversion& conversion, std::string& out) {
    constexpr std::string_view letters = "diouxXaAeEfFgGcsp";
    if (letters.find(conversion.letter) == std::string_view::npos) return false;
    const Argument argument = take_argument();
    if (argument.words.empty()) return false;
    if (conversion.letter == 's') {
      const char* text = string_of(argument);
      out += format_value(conversion, "", text != nullptr ? text : "(not a literal)");
    } else if (conversion.letter == 'p') {
      out += format_value(conversion, "", reinterpret_cast<const void*>(argument.words[0]));
    } else {
      const size_t lanes = argument.kind == Kind::Pointer ? 1 : argument.words.size();
      for (size_t lane = 0; lane < lanes; ++lane) {
        if (lane != 0) out += ',';
        out += format_number(conversion, argument.kind, argument.words[lane]);
      }
    }
    return true;
  }

  const Module& module_;
  Words rest_;
  std::string_view format_;
};

}  // namespace

std::string format_print_buffer(const Module& module, ByteView buffer) {
  if (buffer.size() < print_buffer_header_bytes) return "";
  uint64_t asked = 0;
  std::memcpy(&asked, buffer.data(), sizeof asked);
  const ByteView records = buffer.subspan(print_buffer_header_bytes);
  std::vector<uint64_t> words(std::min<uint64_t>(asked, records.size() / sizeof(uint64_t)));
  std::ranges::copy(records.first(words.size() * sizeof(uint64_t)),
                    std::as_writable_bytes(std::span(words)).begin());

  std::string text;
  for (Words rest = words; !rest.empty() && rest[0] != 0 && rest[0] <= rest.size();
       rest = rest.subspan(rest[0])) {
    RecordPrinter(module, rest.subspan(1, rest[0] - 1)).print(text);
  }
  return text;
}

}  // namespace plait
