#pragma once

#include "backend/backends.hpp"

namespace plait::core {

// The devices that all APIs of this process share, and why others are absent. They are found at the
// first successful call and never destroyed. Throws InvalidArgument for a bad PLAIT_* option.
const backend::Discovery& devices();

}  // namespace plait::core
