#include "cases/cases.hpp"

namespace plait::bench {

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto list : {algebra_cases, grid_cases, particle_cases, finance_cases, primitive_cases,
                          hashing_cases, build_cases, runtime_cases}) {
    for (const Case& entry : list()) cases.push_back(entry);
  }
  return cases;
}

}  // namespace plait::bench
