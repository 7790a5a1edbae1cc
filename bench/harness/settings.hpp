#pragma once

#include <string>

namespace plait::bench {

struct Settings {
  std::string device = "cpu";  // Or "gpu".
  bool large = false;
  double warm_seconds = 0.3;
  double round_seconds = 0.05;
  int rounds = 5;
};

}  // namespace plait::bench
