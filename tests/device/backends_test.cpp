#include "backend/backends.hpp"

#include "support/errors.hpp"

namespace plait::test {
namespace {

using backend::discover_devices;

TEST(Discovery, FollowsTheSelectionAndNamesEachBackEndOnce) {
  const backend::Discovery found = discover_devices(" cpu, cuda,cpu");
  ASSERT_FALSE(found.devices.empty());
  EXPECT_EQ(found.devices[0]->info().backend, "cpu");
  for (size_t i = 1; i < found.devices.size(); ++i) {
    EXPECT_EQ(found.devices[i]->info().backend, "cuda");
  }
  ASSERT_EQ(found.absences.size(), found.devices.size() == 1 ? 1 : 0);
  for (const auto& [name, reason] : found.absences) {
    EXPECT_EQ(name, "cuda");
    EXPECT_THAT(reason, testing::EndsWith("."));
  }
}

TEST(Discovery, PutsTheCpuLastByDefault) {
  EXPECT_EQ(discover_devices("").devices.back()->info().kind, DeviceKind::Cpu);
}

TEST(Discovery, RejectsAnUnknownName) {
  EXPECT_THAT(
      [] { discover_devices("cpu,metal"); },
      fails_with(ErrorKind::InvalidArgument, "'metal', but the back ends are cuda, vulkan, cpu"));
}

}  // namespace
}  // namespace plait::test
