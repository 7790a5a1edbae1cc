// Whole builds on disk, in a form that needs neither Clang nor LLVM to read.
#pragma once

#include <optional>
#include <vector>

#include "compiler/build.hpp"

namespace plait::compiler {

// A path at which the preprocessor looked. Paths where it found nothing count too, since a new file
// there would hide the one that it did find.
struct Dependency {
  std::string path;
  Digest state;

  static Dependency on(const std::string& path);
};

// Misses if a dependency has changed.
std::optional<Built> find_build(const Digest& key);
void store_build(const Digest& key, const Built& built,
                 const std::vector<Dependency>& dependencies);

}  // namespace plait::compiler
