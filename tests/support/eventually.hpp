#pragma once

#include <chrono>
#include <thread>

namespace plait::test {

// Whether `condition` comes to hold, without this thread doing anything to bring it about.
bool eventually(const auto& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace plait::test
