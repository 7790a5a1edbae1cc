#include "ops/attention.hpp"

#include <cmath>
#include <numeric>

#include "ops/ops_test.hpp"
#include "ops/quantized_tensor.hpp"

namespace plait::test {
namespace {

using enum ops::Type;

struct Case {
  ops::Type type = F16;
  Shape queries;  // Sequences, heads, tokens and the size of a key.
  Shape values;   // Sequences, heads, the length and the size of a value.
  bool has_mask = true;
  bool has_extras = false;  // Sinks, ALiBi, a soft cap, and a mask for each head.
};

constexpr float max_bias = 8;
constexpr float soft_cap = 3;

// Causal with a window, so that whole stretches are hidden or plain. One token sees nothing.
HostTensor make_mask(Dice& dice, const Case& it) {
  const int64_t tokens = it.queries[2];
  const int64_t length = it.values[2];
  HostTensor mask(row_layout(
      dice, F16, {it.queries[0], it.has_extras ? it.queries[1] : 1, tokens + 1, length}));
  for_each_position(mask.tensor.shape(), [&](const Shape& at) {
    const int64_t age = length * 7 / 8 - tokens + at[2] - at[3];
    const bool is_hidden = age < 0 || age > length / 2 || at[2] == 2;
    mask.set(at, is_hidden ? -INFINITY : it.has_extras ? dice.between(-200, 0) / 100.0 : 0);
  });
  return mask;
}

double slope(int64_t head, uint64_t heads) {
  const auto power = static_cast<int64_t>(std::bit_floor(heads));
  return head < power ? std::pow(std::exp2(-max_bias / power), head + 1)
                      : std::pow(std::exp2(-max_bias / 2 / power), 2 * (head - power) + 1);
}

class Attention : public OpsTest {
 protected:
  void check(uint64_t seed, const Case& it) {
    SCOPED_TRACE(
        fmt::format("seed {}: {} on {} {}", seed, it.queries, name_of(it.type), it.values));
    Dice dice(seed);
    const Shape& q = it.queries;
    const Shape& v = it.values;
    HostTensor queries = dice.filled(row_layout(dice, F32, q));
    HostTensor keys = random_tensor(dice, row_layout(dice, it.type, {v[0], v[1], v[2], q[3]}));
    HostTensor values = random_tensor(dice, row_layout(dice, it.type, v));
    HostTensor mask = make_mask(dice, it);
    HostTensor sinks = dice.filled(ops::Tensor::packed(F32, {q[1]}));
    HostTensor result(row_layout(dice, F32, {q[0], q[1], q[2], v[3]}));
    const float scale = 6 / std::sqrt(q[3]);

    const Values all_queries(queries);
    const Values all_keys(keys);
    const Values all_values(values);
    const Values masks(mask);
    std::vector<float> expected;
    for_each_position({q[0], q[1], q[2]}, [&](const Shape& at) {
      const float* query = all_queries.row(at[0], at[1], at[2]);
      const int64_t sequence = at[0] * v[0] / q[0];
      const int64_t head = at[1] * v[1] / q[1];
      double total = it.has_extras ? std::exp(sinks.get({at[1]})) : 0;
      std::vector<double> sums(v[3]);
      for (int64_t key = 0; key < v[2]; ++key) {
        double score =
            scale * std::inner_product(query, query + q[3], all_keys.row(sequence, head, key), 0.0);
        if (it.has_extras) score = soft_cap * std::tanh(score / soft_cap);
        if (it.has_mask) {
          score += masks.row(at[0], at[1] % masks.shape[1], at[2])[key] *
                   (it.has_extras ? slope(at[1], q[1]) : 1);
        }
        const double weight = std::exp(score);
        total += weight;
        for (int64_t i = 0; i < v[3]; ++i)
          sums[i] += weight * all_values.row(sequence, head, key)[i];
      }
      for (const double sum : sums) expected.push_back(total == 0 ? 0 : sum / total);
    });

    run({&queries, &keys, &values, &mask, &sinks, &result}, [&](ops::Plan& plan) {
      ops::Attention attention{queries.tensor, keys.tensor, values.tensor, result.tensor};
      attention.scale = scale;
      if (it.has_mask) attention.mask = mask.tensor;
      if (it.has_extras) {
        attention.sinks = sinks.tensor;
        attention.max_bias = max_bias;
        attention.soft_cap = soft_cap;
      }
      attend(plan, attention);
    });
    EXPECT_TRUE(are_near(result, expected, GetParam().target.is_gpu() ? 0.02 : 2e-4));
  }
};

TEST_P(Attention, OneTokenSeesALongCache) {
  check(1, {F16, {1, 3, 1, 64}, {1, 1, 600, 64}});
  check(2, {Q8_0, {2, 6, 1, 32}, {1, 1, 300, 64}, true, true});
}

TEST_P(Attention, ManyTokensSeeWhatTheMaskAllows) {
  check(3, {Q4_0, {1, 4, 35, 32}, {1, 2, 270, 32}});
  check(4, {BF16, {2, 3, 20, 40}, {2, 3, 45, 24}, true, true});
}

TEST_P(Attention, AgreesWithTheReferenceOnRandomCases) {
  for (const uint64_t seed : seeds(1)) {
    Dice dice(seed);
    const auto type = dice.one_of<ops::Type>({F16, F16, F32, BF16, dice.one_of(encodable_types)});
    const auto size = [&] {
      return is_quantized(type) ? 32 * dice.between(1, 8) : 8 * dice.between(1, 36);
    };
    const Shape values{dice.between(1, 2), dice.between(1, 2), dice.between(1, 300), size()};
    const Shape queries{values[0] * dice.between(1, 2),
                        values[1] * dice.one_of<int64_t>({1, 2, 7, 18}),
                        dice.one_of<int64_t>({1, 3, dice.between(4, 20)}), size()};
    check(seed, {type, queries, values, !dice.chance(3), dice.chance(3)});
  }
}

PLAIT_ON_MACHINES(Attention, true);

TEST(AttentionMisfits, NameTheirCause) {
  const ops::Tensor odd = ops::Tensor::packed(F32, {1, 2, 3, 20});
  const ops::Tensor even = ops::Tensor::packed(F32, {1, 2, 3, 16});
  const auto shape = ops::Misfit::Aspect::Shape;
  expect_misfit(shape, "multiple of 8",
                [&](ops::Plan& plan) { attend(plan, {odd, odd, odd, odd}); });
  expect_misfit(shape, "do not give",
                [&](ops::Plan& plan) { attend(plan, {even, odd, even, even}); });
  expect_misfit(shape, "The mask",
                [&](ops::Plan& plan) { attend(plan, {even, even, even, even, even}); });
}

}  // namespace
}  // namespace plait::test
