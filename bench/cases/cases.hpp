// The cases: each describes some work and how to check it.
#pragma once

#include <string_view>
#include <vector>

namespace plait::bench {

class Session;
struct Workload;

struct Case {
  std::string_view name;
  Workload (*prepare)(Session&);
  std::string_view group = "kernel";
};

// Cases of one group follow one another.
std::vector<Case> all_cases();

std::vector<Case> algebra_cases();
std::vector<Case> grid_cases();
std::vector<Case> particle_cases();
std::vector<Case> finance_cases();
std::vector<Case> primitive_cases();
std::vector<Case> hashing_cases();
std::vector<Case> build_cases();
std::vector<Case> runtime_cases();

}  // namespace plait::bench
