#pragma once

#include <string_view>

// Defines `std::string_view name()`: the contents of the file that plait_embed names for this
// source, aligned to 16 bytes and followed by a zero.
// clang-format off
#define PLAIT_EMBED(name)                                                          \
  asm(".pushsection .rodata\n"                                                     \
      ".balign 16\n"                                                               \
      #name "_begin: .incbin \"" PLAIT_EMBEDDED_FILE "\"\n"                        \
      #name "_end: .byte 0\n"                                                      \
      ".popsection");                                                              \
  extern "C" [[gnu::visibility("hidden")]] const char name##_begin[], name##_end[]; \
  static std::string_view name() { return {name##_begin, name##_end}; }
// clang-format on
