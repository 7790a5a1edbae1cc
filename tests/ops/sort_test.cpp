#include "ops/sort.hpp"

#include "ops/ops_test.hpp"

namespace plait::test {
namespace {

using Sorting = OpsTest;
PLAIT_ON_MACHINES(Sorting, true);

TEST_P(Sorting, IndicesComeInOrderAndTiesKeepTheirs) {
  Dice dice(4);
  for (const auto [columns, wanted] : {std::pair(37L, 37L), {1300, 1300}, {1300, 5}, {1025, 300}}) {
    const bool falls = columns != wanted;
    HostTensor values(ops::Type::F32, {2, columns});
    for_each_position({2, columns},
                      [&](const Shape& at) { values.set(at, dice.between(-300, 300)); });
    HostTensor indices(ops::Type::I32, {2, wanted});
    for (HostTensor* it : {&values, &indices}) {
      it->tensor.dimensions[0].stride.varies = it->tensor.dimensions[1].size.varies = true;
    }
    run({&values, &indices}, [&](ops::Plan& plan) {
      sort_indices(plan, values.tensor, indices.tensor,
                   falls ? ops::SortOrder::Falling : ops::SortOrder::Rising);
    });
    for (const int64_t row : {0, 1}) {
      std::multimap<Exact, int64_t> sorted;
      for (int64_t i = 0; i < columns; ++i)
        sorted.emplace(values.get({row, i}) * (falls ? -1 : 1), i);
      auto expected = sorted.begin();
      for (int64_t i = 0; i < wanted; ++i)
        ASSERT_EQ(indices.get({row, i}), expected++->second) << i;
    }
  }
}

}  // namespace
}  // namespace plait::test
