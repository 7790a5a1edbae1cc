// The cases: each describes some work and how to check it.
#pragma once

#include "cases/session.hpp"

namespace plait::bench {

using Case = CaseFor<Session>;

// Cases of one group follow one another.
std::vector<Case> algebra_cases();
std::vector<Case> grid_cases();
std::vector<Case> particle_cases();
std::vector<Case> finance_cases();
std::vector<Case> primitive_cases();
std::vector<Case> hashing_cases();
std::vector<Case> pixel_cases();
std::vector<Case> layer_cases();
std::vector<Case> geometry_cases();
std::vector<Case> traversal_cases();
std::vector<Case> build_cases();
std::vector<Case> solver_cases();
std::vector<Case> runtime_cases();
std::vector<Case> resource_cases();

}  // namespace plait::bench
