// Runs cases in this process, on the driver that its environment selects.
#pragma once

#include <functional>
#include <string>

#include "harness/settings.hpp"

namespace plait::bench {

// Takes a request and gives a reply, each one line:
//   device       -> the device's name
//   start NAME   -> nothing; prepares the case, checks it and warms it up
//   time         -> the median time of one operation in a round, in seconds
//   check        -> nothing
// A failure is thrown as a std::runtime_error.
using Responder = std::function<std::string(const std::string& request)>;

Responder respond_in_process(const Settings& settings);

}  // namespace plait::bench
