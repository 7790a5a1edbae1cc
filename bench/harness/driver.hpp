// Runs each contestant in a process of its own.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "harness/suite.hpp"

namespace plait::bench {

struct Driver {
  std::string name;
  std::string library;  // An OpenCL driver, as an .icd file names it. Empty keeps this process's.
  std::string program = "/proc/self/exe";
  std::map<std::string, std::string> environment;
  bool shares_caches = false;  // With this process, rather than starting with empty ones.
};

// The drivers of the conda environments in `folder`, named after those.
std::vector<Driver> find_peers(const std::filesystem::path& folder);

// Passes requests to the driver's program, which sees only its library. If that process dies or
// hangs, the request fails and the next one starts another.
Responder respond_in_child(const Driver& driver, const std::vector<std::string>& arguments);

// The child's side. Returns when the parent closes the connection.
void serve_parent(const Responder& respond);

}  // namespace plait::bench
