#pragma once

#include <functional>

namespace plait::compiler {

// Runs `work` on a thread with a large stack, waits for it, and passes on what it throws. Clang
// and glslang recurse for each term of a sum and each `else if`, and the caller's stack may be
// small: Java's threads have 1 MiB.
void run_on_deep_stack(const std::function<void()>& work);

}  // namespace plait::compiler
