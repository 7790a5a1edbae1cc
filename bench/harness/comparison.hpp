#pragma once

#include <vector>

#include "harness/suite.hpp"

namespace plait::bench {

struct Contestant {
  std::string name;
  Responder respond;
};

// Prints a table of times, and how the first contestant compares with the best of the others.
// Returns whether the first got every case right.
bool compare(const std::vector<Contestant>& contestants, const std::vector<CaseName>& cases,
             int rounds);

}  // namespace plait::bench
