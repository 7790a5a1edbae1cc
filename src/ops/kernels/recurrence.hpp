// Each warp, or the one thread of a CPU's group, takes `rows_per_warp` rows of one head's state
// through all tokens.
#include "functions.hpp"
#include "tensors.hpp"

enum Rule { Selective, Delta, Gated, Bonus, Probed };
constexpr Rule rule = Rule(rule_number);

constexpr int parts = (columns + target::warp * lanes - 1) / (target::warp * lanes);
using Values = Vec<float, lanes>;

// This thread's share of a row.
struct Row {
  Values part[parts];

  static Index column(int i) { return (i * target::warp + thread_id() % target::warp) * lanes; }
  static int count(int i) { return count_before<lanes>(columns, column(i), target::warp * lanes); }

  void read(const auto& tensor, Index head, Index row) {
    UNROLLED(i, parts) part[i] = cast<float>(load<lanes>(tensor, {head, row, column(i)}, count(i)));
  }

  void add(const Row& other, float factor) { UNROLLED(i, parts) part[i] += other.part[i] * factor; }

  float dot(const Row& other) const {
    Values sums = 0;
    UNROLLED(i, parts) sums += part[i] * other.part[i];
    return sum_over_warp(sum_of_lanes(sums));
  }
};

Vec<float, 1> element(const auto& tensor, Place at) {
  return cast<float>(load<1>(tensor, at));
}

void run(const auto& p) {
  const Index warp = group_id() * (threads / target::warp) + thread_id() / target::warp;
  const Index head = quotient(warp, divide_up(p.rows, rows_per_warp));
  if (head >= p.heads) return;
  const Index first = modulo(warp, divide_up(p.rows, rows_per_warp)) * rows_per_warp;
  const int rows = rows_per_warp == 1 ? 1 : min(p.rows - first, rows_per_warp);
  Row state[rows_per_warp];
  for (int row = 0; row < rows; ++row) state[row].read(p.first_state, head, first + row);

  for (Index token = 0; token < p.tokens; ++token) {
    Row query, key, kept, extra, probe;
    float strength = 1;
    if constexpr (rule == Selective) strength = fn::softplus(element(p.extras, {head, token}))[0];
    if constexpr (rule == Delta) strength = element(p.extras, {head, token})[0];
    if constexpr (rule >= Bonus) extra.read(p.extras, head, token);
    if constexpr (rule == Probed) probe.read(p.probes, head, token);
    query.read(p.queries, head, token);
    key.read(p.keys, head, token);
    const auto share_kept = [&](auto rate) {
      return rule >= Gated ? rate : fn::exp(rule == Selective ? rate * strength : rate);
    };
    if constexpr (has_one_rate) {
      const float factor = share_kept(element(p.rates, {head, token}))[0];
      UNROLLED(i, parts) kept.part[i] = factor;
    } else {
      kept.read(p.rates, head, token);
      UNROLLED(i, parts) kept.part[i] = share_kept(kept.part[i]);
    }
    if constexpr (rule == Bonus) UNROLLED(i, parts) extra.part[i] *= key.part[i];
    const float bonus = rule == Bonus ? extra.dot(query) : 0;
    for (int row = 0; row < rows; ++row) {
      const Place at{head, token, first + row};
      const Row old = state[row];
      Row now;
      UNROLLED(i, parts) now.part[i] = old.part[i] * kept.part[i];
      const float value = element(p.values, at)[0];
      now.add(key, (rule == Delta ? value - now.dot(key) : value) * strength);
      if constexpr (rule == Probed) now.add(extra, old.dot(probe));
      state[row] = now;
      const float result =
          (rule == Bonus ? old.dot(query) + bonus * value : now.dot(query)) * p.scale;
      if (thread_id() % target::warp == 0) store(p.result, at, Vec<float, 1>(result));
    }
  }

  for (int row = 0; row < rows; ++row) {
    UNROLLED(i, parts) {
      store(p.last_state, {head, first + row, Row::column(i)}, state[row].part[i], Row::count(i));
    }
  }
}
