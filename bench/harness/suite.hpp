// A benchmark program: its cases, and how to run them in this process.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/settings.hpp"

namespace plait::bench {

// Takes a request and gives a reply, each one line:
//   device       -> the device's name
//   start NAME   -> nothing; prepares the case, checks it and warms it up
//   time         -> the median figure of a round, which is usually the seconds of one operation
//   check        -> nothing
// A failure is thrown as a std::runtime_error.
using Responder = std::function<std::string(const std::string& request)>;

enum class Unit { Seconds, Bytes, Cores };

struct CaseName {
  std::string name;
  std::string group;
  Unit unit = Unit::Seconds;
};

struct Suite {
  std::string description;
  // The contestants are OpenCL drivers under this program, or else other builds of this program.
  bool is_opencl = false;
  std::vector<CaseName> cases;
  std::function<Responder(const Settings&)> respond;
};

// The whole of `main`.
int run_suite(const Suite& suite, int argc, char** argv);

}  // namespace plait::bench
