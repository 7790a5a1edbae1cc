// What the kernels of products with weights share. Each "line" of the input gives one of each
// result, and is a plane of those tensors. A "batch" is the lines that meet one plane of weights.
// A group takes `group_rows` rows of one of the OUTPUTS, for one of `p.shares` parts of a batch.
#pragma once

#include "tensors.hpp"
#include "weights_gate.hpp"

struct Absent {};

template <class Weights, class Gate, class Addend, class Result>
struct Output {
  static constexpr bool has_gate = !is_same<Gate, Absent>;

  // `gates` counts only if there is a gate. N divides `row`.
  template <int N>
  void finish(Index line, Index row, Vec<float, N> sums, Vec<float, N> gates) const {
    const int count = row < rows ? count_before<N>(rows, row, N) : 0;
    if (count == 0) return;
    if constexpr (has_gate) sums *= open_gate(gates, is_gelu);
    if constexpr (!is_same<Addend, Absent>)
      sums += cast<float>(load<N>(addend, {line, 0, row}, count));
    store(result, {line, 0, row}, sums, count);
  }

  Weights weights;
  Gate gate;
  Addend addend;
  Result result;
  Index rows;
  bool is_gelu;
};

template <class Given>
class Batch {
 public:
  Batch(const Given& arguments, Index index) : p(arguments), plane(index), index_(index) {
    if constexpr (requires { p.members; }) {
      count = load<1>(p.members, {0, index, 0})[0];
    } else if constexpr (requires { p.choices; }) {
      plane = load<1>(p.choices, {index})[0];
      count = 1;
    } else {
      count = p.batch_lines;
    }
  }

  bool has_weights() const {
    if constexpr (requires { p.experts; }) return plane >= 0 && plane < p.experts;
    return true;
  }

  // Past the end, the last line repeats.
  Index line(Index member) const {
    member = min(member, count - 1);
    if constexpr (requires { p.members; }) {
      return load<1>(p.members, {0, index_, 1 + member})[0];
    } else {
      return index_ * p.batch_lines + member;
    }
  }
  Index input_line(Index member) const { return quotient(line(member), p.lines_per_input); }

  // The same for each of a tile's members. Unless they are listed, it runs on past the end instead.
  Index tile_line(Index first, int member) const {
    if constexpr (requires { p.members; }) return input_line(first + member);
    return input_line(first) + member;
  }

  const Given& p;
  Index plane;
  Index count;

 private:
  Index index_;
};

void finish_without_weights(const auto& output, const auto& batch, Index first_row) {
#pragma nounroll
  for (Index at = thread_id(); at < batch.count * group_rows; at += threads)
    output.template finish<1>(batch.line(at / group_rows), first_row + at % group_rows, 0, 0);
}

// Calls `multiply(output, batch, row, first member)` for each `Lines` members of this group's
// share.
template <int Lines>
void for_each_share(const auto& p, auto multiply) {
  const Index share = modulo(group_id(), p.shares);
  Index task = quotient(group_id(), p.shares);
  const auto take = [&](const auto& output) {
    const Index per_batch = divide_up(output.rows, group_rows);
    if (task >= per_batch * p.batches) {
      task -= per_batch * p.batches;
      return false;
    }
    const Batch batch(p, quotient(task, per_batch));
    const Index row = modulo(task, per_batch) * group_rows;
    if (!batch.has_weights()) {
      if (share == 0) finish_without_weights(output, batch, row);
      return true;
    }
#pragma nounroll
    for (Index first = share * Lines; first < batch.count; first += p.shares * Lines)
      multiply(output, batch, row, first);
    return true;
  };
  [&](const auto&... outputs) { (take(outputs) || ...); }(OUTPUTS);
}
