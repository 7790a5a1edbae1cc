#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace plait {

// Every PLAIT_* environment variable: X(type, member, name, default, help).
#define PLAIT_OPTIONS(X)                                                                         \
  X(std::string, devices, "PLAIT_DEVICES", "",                                                   \
    "Back ends to use, in order, separated by commas: cpu, cuda, vulkan. Unset: GPUs, then the " \
    "CPU.")                                                                                      \
  X(uint64_t, log, "PLAIT_LOG", "1",                                                             \
    "What goes to standard error: 0 nothing, 1 warnings, 2 also failed calls, 3 also compiles.") \
  X(bool, cache, "PLAIT_CACHE", "1",                                                             \
    "Keep compiled code on disk, in plait/ under XDG_CACHE_HOME.")                               \
  X(std::string, variants, "PLAIT_VARIANTS", "auto",                                             \
    "When to compile a kernel again for the facts of its launches: auto (in the background, "    \
    "once it has run long enough), never, or always (before each launch that has new facts).")   \
  X(uint64_t, cpu_threads, "PLAIT_CPU_THREADS", "0",                                             \
    "Threads that run kernels on the CPU. 0: as many as the affinity mask and cgroup allow.")    \
  X(uint64_t, cpu_lanes, "PLAIT_CPU_LANES", "0",                                                 \
    "Work-items per vector on the CPU: a power of two up to 64. 0: chosen per kernel. "          \
    "1: no vectorizer.")                                                                         \
  X(uint64_t, memory_mib, "PLAIT_MEMORY_MIB", "0",                                               \
    "The most memory that the CPU or a CUDA device reports, in MiB, for programs that size "     \
    "their work by it. 0: all that it has.")                                                     \
  X(bool, any_ggml, "PLAIT_ANY_GGML", "0",                                                       \
    "Serve a ggml that is newer than any tested, and whose layout may have changed.")            \
  X(bool, verify_ir, "PLAIT_VERIFY_IR", "0", "Check the compiler's IR after each step.")         \
  X(std::string, dump_ir, "PLAIT_DUMP_IR", "",                                                   \
    "A folder that receives the compiler's IR after each step.")

struct Options {
#define PLAIT_DECLARE_OPTION(type, member, name, fallback, help) type member{};
  PLAIT_OPTIONS(PLAIT_DECLARE_OPTION)
#undef PLAIT_DECLARE_OPTION

  // Throws InvalidArgument for a value that does not parse.
  static Options from_environment();
};

// The environment as it was at the first successful call.
const Options& options();

struct OptionHelp {
  std::string_view name;
  std::string_view fallback;
  std::string_view help;
};

std::span<const OptionHelp> option_help();

}  // namespace plait
