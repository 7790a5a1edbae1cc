#pragma once

#include "support/kernel_runner.hpp"

namespace plait::test {

// The test devices, and the CPU at fixed widths and with narrower instruction sets.
const std::vector<TestDevice>& devices_and_widths();

// What the core would tell a variant of this launch.
LaunchFacts facts_of(const Grid& grid);

}  // namespace plait::test
