// For the optional features of OpenCL C 3.0.
#pragma once

#include <numeric>

#include <gmock/gmock.h>

#include "support/kernel_runner.hpp"

namespace plait::test {

class FeatureTest : public DeviceTest {
 protected:
  // With the oracle, also checks that the kernels compile to PTX, which needs no GPU.
  KernelRunner build(const std::string& source, const std::string& options = "") const;

  // Runs `body`, which has `i`, its linear global id, and uses CHECK(condition). Fails with the
  // text of each condition that is false for some work-item.
  void expect_checks(const std::string& body, const Grid& grid,
                     const std::string& prelude = "") const;
};

}  // namespace plait::test
