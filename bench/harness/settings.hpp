#pragma once

#include <string>

namespace plait::bench {

enum class Size { tiny, small, medium, large };

struct Settings {
  std::string device = "cpu";  // Or "gpu".
  Size size = Size::small;
  bool has_odd_sizes = false;
  std::string local_size = "usual";  // Or "null" or "explicit", wherever a kernel allows it.
  double warm_seconds = 0.3;
  double round_seconds = 0.05;
  int rounds = 5;
};

}  // namespace plait::bench
