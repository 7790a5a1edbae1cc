#include "compiler/frontend/opencl/options.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.hpp"

namespace plait::compiler::opencl {
namespace {

struct Flag {
  llvm::StringLiteral name;
  llvm::StringLiteral for_clang;  // Empty where the flag permits something that we do not do.
  bool is_link_option = false;
};

constexpr llvm::StringLiteral remarks_flag = "-cl-plait-remarks";

constexpr auto flags = std::to_array<Flag>({
    {"-cl-single-precision-constant", "-cl-single-precision-constant"},
    {"-cl-fp32-correctly-rounded-divide-sqrt", "-cl-fp32-correctly-rounded-divide-sqrt"},
    {"-cl-mad-enable", "-ffp-contract=fast-honor-pragmas"},
    {"-cl-no-signed-zeros", "-cl-no-signed-zeros", true},
    {"-cl-no-signed-zeroes", "-cl-no-signed-zeros", true},  // As OpenCL 1.2 spells it for links.
    {"-cl-unsafe-math-optimizations", "-cl-unsafe-math-optimizations", true},
    {"-cl-finite-math-only", "-cl-finite-math-only", true},
    {"-cl-fast-relaxed-math", "-cl-fast-relaxed-math", true},
    {"-cl-denorms-are-zero", "", true},
    {"-cl-no-subgroup-ifp", "", true},
    {"-cl-opt-disable", ""},
    {"-cl-strict-aliasing", ""},
    {"-cl-uniform-work-group-size", "-cl-uniform-work-group-size"},
    {"-cl-kernel-arg-info", ""},
    {remarks_flag, "", true},
    {"-g", ""},
    {"-w", "-w"},
    {"-Werror", "-Werror"},
});

const Flag* find_flag(llvm::StringRef name) {
  const auto* flag = llvm::find_if(flags, [&](const Flag& it) { return it.name == name; });
  return flag != flags.end() ? flag : nullptr;
}

// Quotes group as in a shell, but an apostrophe within a word is text, as in -DGAP='-' on other
// drivers. A backslash escapes only a quote, a space or a backslash.
std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (quote == 0 && llvm::isSpace(letter)) {
      in_word = false;
      continue;
    }
    const bool starts_word = !std::exchange(in_word, true);
    if (starts_word) words.emplace_back();
    const bool escapes = letter == '\\' && quote != '\'' && i + 1 < text.size() &&
                         llvm::StringRef("\"' \\").contains(text[i + 1]);
    if (escapes) {
      words.back() += text[++i];
    } else if (quote == 0 ? letter == '"' || (letter == '\'' && starts_word) : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) {
    fail(ErrorKind::InvalidOptions, "The options open a quote ({}) and never close it: {}", quote,
         text);
  }
  return words;
}

std::string parse_standard(llvm::StringRef name) {
  std::string standard = name.upper();
  constexpr auto known = std::to_array<std::string_view>(
      {"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++", "CLC++1.0", "CLC++2021"});
  if (!llvm::is_contained(known, standard)) {
    fail(ErrorKind::InvalidOptions, "The language version '{}' is not one of {}.", name.str(),
         fmt::join(known, ", "));
  }
  return standard;
}

unsigned parse_number(llvm::StringRef option, const std::string& value) {
  unsigned number = 0;
  if (!llvm::to_integer(value, number, 10)) {
    fail(ErrorKind::InvalidOptions, "The option '{}' needs a whole number, not '{}'.", option.str(),
         value);
  }
  return number;
}

class Words {
 public:
  explicit Words(std::string_view text) : words_(split_words(text)) {}

  bool done() const { return next_ == words_.size(); }
  const std::string& take() { return words_[next_++]; }

  // If the next word begins with `option`, takes the rest of it or else the word after it.
  std::optional<std::string> take_value(llvm::StringRef option) {
    if (!llvm::StringRef(words_[next_]).starts_with(option)) return std::nullopt;
    llvm::StringRef value = llvm::StringRef(take()).drop_front(option.size());
    if (option.starts_with("-cl-")) value.consume_front("=");
    if (!value.empty()) return value.str();
    if (done()) fail(ErrorKind::InvalidOptions, "The option '{}' needs a value.", option.str());
    return take();
  }

 private:
  std::vector<std::string> words_;
  size_t next_ = 0;
};

void parse_compile_option(Words& words, CompileOptions& options) {
  for (const char* option : {"-D", "-U", "-I"}) {
    if (const auto value = words.take_value(option)) {
      llvm::append_values(options.clang_arguments, option, *value);
      return;
    }
  }
  if (const auto standard = words.take_value("-cl-std")) {
    options.standard = parse_standard(*standard);
    options.language =
        options.standard.starts_with("CLC++") ? Language::OpenClCxx : Language::OpenClC;
  } else if (const auto count = words.take_value("-cl-nv-maxrregcount")) {
    options.max_registers = parse_number("-cl-nv-maxrregcount", *count);
  } else if (!words.take_value("-cl-nv-opt-level") && !words.take_value("-cl-nv-arch")) {
    const std::string& word = words.take();
    const Flag* flag = find_flag(word);
    if (flag == nullptr && !word.starts_with("-cl-nv-")) {
      fail(ErrorKind::InvalidOptions, "'{}' is not an OpenCL compiler option.", word);
    }
    options.uniform_groups |= word == "-cl-uniform-work-group-size";
    if (flag != nullptr && !flag->for_clang.empty()) {
      options.clang_arguments.emplace_back(flag->for_clang);
    }
  }
}

}  // namespace

CompileOptions parse_compile_options(std::string_view text) {
  CompileOptions options;
  for (Words words(text); !words.done();) parse_compile_option(words, options);
  return options;
}

bool asks_for_remarks(std::string_view text) {
  return text.find(remarks_flag) != std::string_view::npos &&
         llvm::is_contained(split_words(text), remarks_flag);
}

ModuleStage parse_link_options(std::string_view text) {
  const std::vector<std::string> words = split_words(text);
  const bool library = llvm::is_contained(words, "-create-library");
  for (const std::string& word : words) {
    if (word == "-enable-link-options" && !library) {
      fail(ErrorKind::InvalidOptions, "The option '{}' needs '-create-library'.", word);
    }
    const Flag* flag = find_flag(word);
    const bool known = word == "-create-library" || word == "-enable-link-options" ||
                       word.starts_with("-cl-nv-") || (flag != nullptr && flag->is_link_option);
    if (!known) fail(ErrorKind::InvalidOptions, "'{}' is not an OpenCL linker option.", word);
  }
  return library ? ModuleStage::Library : ModuleStage::Executable;
}

}  // namespace plait::compiler::opencl
