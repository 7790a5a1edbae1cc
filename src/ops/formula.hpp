#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

// A real value for each position of a shape, computed in F32 from tensors and numbers. However it
// is composed, one kernel evaluates it.
class Formula {
 public:
  // A number is a run-time argument, so formulas that differ only in numbers share their code.
  Formula(float number);
  // A tensor is repeated along each dimension whose size it divides.
  Formula(Tensor tensor);

  // The position along one dimension.
  static Formula position(const Tensor& shape, size_t axis);
  // A tensor's element at other positions along some dimensions. They are whole numbers, and
  // those beyond an end stand for that end.
  struct Lookup;
  static Formula gathered(Tensor tensor, const std::vector<Lookup>& lookups);
  // One of the functions in kernels/functions.hpp.
  static Formula call(std::string_view function, std::vector<Formula> operands);

  // Over the last dimension. They have the same value throughout a row.
  Formula row_sum() const;
  Formula row_maximum() const;

  friend Formula operator+(const Formula& a, const Formula& b) { return call("add", {a, b}); }
  friend Formula operator-(const Formula& a, const Formula& b) { return call("subtract", {a, b}); }
  friend Formula operator*(const Formula& a, const Formula& b) { return call("multiply", {a, b}); }
  friend Formula operator/(const Formula& a, const Formula& b) { return call("divide", {a, b}); }

 private:
  friend class FormulaKernel;
  struct Term;

  explicit Formula(Term term);

  std::shared_ptr<const Term> term_;
};

struct Formula::Lookup {
  size_t axis;
  Formula position;
};

// Converts as `convert` does. All tensors have one rank. For a formula that is the same throughout
// each row, the result may have one column. It may share memory with a tensor that lies alike.
void evaluate(Plan& plan, const Formula& formula, const Tensor& result);

}  // namespace plait::ops
