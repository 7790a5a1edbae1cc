#pragma once

#include <gmock/gmock.h>

#include "ops/host_tensor.hpp"
#include "ops/plan.hpp"

namespace plait::test {

// A device, and the processor that operations are told it is.
struct Machine {
  std::string name;
  Device* device = nullptr;
  ops::Target target;

  friend std::ostream& operator<<(std::ostream& out, const Machine& it) { return out << it.name; }
};

// Each device as itself, and then as others that it can stand in for: the CPU as a smaller one with
// more cores and as a GPU without PTX, and a GPU as older ones.
const std::vector<Machine>& machines(bool with_stand_ins);

// The seeds of a property test. FIRST_SEED and SEED_COUNT make a longer run.
std::vector<uint64_t> seeds(uint64_t usual_count);

class OpsTest : public testing::TestWithParam<Machine> {
 protected:
  // Numbers the tensors' buffers, plans, runs, and copies all of them back.
  void run(std::initializer_list<HostTensor*> tensors,
           const std::function<void(ops::Plan&)>& add_to,
           const std::vector<ops::Scalar>& scalars = {});
};

// That the function throws a Misfit, without a device.
void expect_misfit(ops::Misfit::Aspect aspect, const std::string& text,
                   const std::function<void(ops::Plan&)>& add_to);

#define PLAIT_ON_MACHINES(Suite, with_stand_ins)                                   \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(machines(with_stand_ins)), \
                           testing::PrintToStringParamName())

}  // namespace plait::test
