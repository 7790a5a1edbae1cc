#pragma once

#include <string>

namespace plait::bench {

enum class Size { Tiny, Small, Medium, Large };

struct Settings {
  std::string device = "cpu";  // Or "gpu".
  Size size = Size::Small;
  bool has_odd_sizes = false;
  std::string local_size = "usual";  // Or "null" or "explicit", wherever a kernel allows it.
  double warm_seconds = 0.3;
  double round_seconds = 0.05;
  int rounds = 5;
};

}  // namespace plait::bench
