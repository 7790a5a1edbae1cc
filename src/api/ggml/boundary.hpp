// No exception may reach ggml.
#pragma once

#include <cstdlib>

#include "base/log.hpp"

namespace plait::ggml {

// For a call whose result can tell of a failure.
template <typename Result>
Result or_else(Result on_failure, const auto& work) noexcept try {
  return work();
} catch (const std::exception& error) {
  log(LogLevel::Warning, "{}", error.what());
  return on_failure;
}

// For one whose result cannot. The program would go on with wrong data, so it ends, as it does on
// ggml's own back ends.
void or_abort(const auto& work) noexcept try { work(); } catch (const std::exception& error) {
  write_log(error.what());
  std::abort();
}

}  // namespace plait::ggml
