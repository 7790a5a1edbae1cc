#include "ops/recurrence.hpp"

#include <cmath>

#include "ops/ops_test.hpp"

namespace plait::test {
namespace {

using Recurrences = OpsTest;
PLAIT_ON_MACHINES(Recurrences, true);

TEST_P(Recurrences, AStateGoesThroughItsTokensInTurn) {
  constexpr int64_t heads = 3;
  constexpr int64_t tokens = 3;
  constexpr int64_t rows = 19;
  constexpr int64_t columns = 44;
  for (const bool is_delta : {false, true}) {
    Dice dice(6);
    const auto random = [&](int64_t height, int64_t width) {
      return dice.filled(HostTensor(ops::Type::F32, {heads, height, width}).tensor);
    };
    HostTensor state = random(rows, columns);
    HostTensor queries = random(tokens, columns);
    HostTensor keys = random(tokens, columns);
    HostTensor rates = random(tokens, is_delta ? 1 : columns);
    HostTensor values = random(tokens, rows);
    HostTensor result = random(tokens, rows);
    HostTensor strengths = random(tokens, 1);
    const HostTensor first = state;
    run({&state, &queries, &keys, &rates, &values, &result, &strengths}, [&](ops::Plan& plan) {
      using enum ops::Recurrence::Rule;
      recur(plan, {is_delta ? Delta : Selective,
                   state.tensor,
                   state.tensor,
                   queries.tensor,
                   keys.tensor,
                   rates.tensor,
                   values.tensor,
                   result.tensor,
                   strengths.tensor,
                   {},
                   0.5F});
    });

    for_each_position({heads, rows}, [&](const Shape& at) {
      const int64_t head = at[0];
      std::array<Exact, columns> row{};
      for (int64_t i = 0; i < columns; ++i) row[i] = first.get({head, at[1], i});
      for (int64_t token = 0; token < tokens; ++token) {
        const auto dot = [&](const HostTensor& other) {
          Exact sum = 0;
          for (int64_t i = 0; i < columns; ++i) sum += row[i] * other.get({head, token, i});
          return sum;
        };
        const Exact strength = strengths.get({head, token, 0});
        const Exact step = is_delta ? 1 : std::log1p(std::exp(strength));
        for (int64_t i = 0; i < columns; ++i)
          row[i] *= std::exp(step * rates.get({head, token, is_delta ? 0 : i}));
        const Exact value = values.get({head, token, at[1]});
        const Exact change = is_delta ? strength * (value - dot(keys)) : step * value;
        for (int64_t i = 0; i < columns; ++i) row[i] += change * keys.get({head, token, i});
        ASSERT_NEAR(result.get({head, token, at[1]}), dot(queries) / 2, 1e-2);
      }
      for (int64_t i = 0; i < columns; ++i) ASSERT_NEAR(state.get({head, at[1], i}), row[i], 1e-2);
    });
  }
}

}  // namespace
}  // namespace plait::test
