#include "ops/formula.hpp"

#include "ops/chunked_kernel.hpp"
#include "ops/counting.hpp"
#include "ops/views.hpp"

namespace plait::ops {

struct Formula::Term {
  enum class Kind { Number, Element, Position, Gather, Call, Reduction };

  Kind kind;
  float number = 0;
  Tensor tensor;  // For a position, one whose elements' indices are the values.
  std::string_view function;
  std::vector<Formula> operands;
  std::vector<Dimension> looked_up;  // Of a gather: one for each operand.
};

Formula::Formula(Term term) : term_(std::make_shared<Term>(std::move(term))) {}

Formula::Formula(float number) : Formula(Term{.kind = Term::Kind::Number, .number = number}) {}

Formula::Formula(Tensor tensor)
    : Formula(Term{.kind = Term::Kind::Element, .tensor = std::move(tensor)}) {}

Formula Formula::position(const Tensor& shape, size_t axis) {
  Tensor counter{Type::U8, std::vector<Dimension>(shape.rank())};
  counter.dimensions[axis] = {shape.dimensions[axis].size, 1};
  return Formula(Term{.kind = Term::Kind::Position, .tensor = std::move(counter)});
}

Formula Formula::gathered(Tensor tensor, const std::vector<Lookup>& lookups) {
  Term term{.kind = Term::Kind::Gather};
  for (const auto& [axis, position] : lookups) {
    term.operands.push_back(position);
    term.looked_up.push_back(std::exchange(tensor.dimensions[axis], {}));
  }
  term.tensor = std::move(tensor);
  return Formula(std::move(term));
}

Formula Formula::call(std::string_view function, std::vector<Formula> operands) {
  return Formula(
      Term{.kind = Term::Kind::Call, .function = function, .operands = std::move(operands)});
}

Formula Formula::row_sum() const {
  return Formula(Term{.kind = Term::Kind::Reduction, .function = "Sum", .operands = {*this}});
}

Formula Formula::row_maximum() const {
  return Formula(Term{.kind = Term::Kind::Reduction, .function = "Maximum", .operands = {*this}});
}

// Spells a formula in the terms of kernels/formula.hpp, and gives its tensors one shape.
class FormulaKernel {
 public:
  FormulaKernel(const Formula& formula, Tensor result) : tensors_{std::move(result)} {
    expect_plain(tensors_.front(), "the result");
    value_ = spell(*formula.term_);
    is_one_per_row_ = !reductions_.empty() && tensors_.front().columns().size.value == 1;
    for (size_t axis = tensors_.front().rank(); axis-- > 0;) spread(axis);
  }

  void add_to(Plan& plan) { reductions_.empty() ? add_by_elements(plan) : add_by_rows(plan); }

 private:
  using Term = Formula::Term;

  static constexpr int64_t cpu_elements_per_group = 4096;
  static constexpr int most_gpu_threads = 512;

  const std::string& spell(const Term& term) {
    std::string& text = spelled_[&term];
    if (!text.empty()) return text;
    std::vector<std::string_view> operands;
    operands.reserve(term.operands.size());
    for (const Formula& operand : term.operands) operands.emplace_back(spell(*operand.term_));
    switch (term.kind) {
      case Term::Kind::Number:
        numbers_.push_back(term.number);
        return text = fmt::format("Values(p.number_{})", numbers_.size() - 1);
      case Term::Kind::Element:
        return text = fmt::format("ELEMENTS(tensor_{})", add_tensor(term.tensor));
      case Term::Kind::Position:
        add_tensor(term.tensor);
        tensors_.back().buffer = tensors_.front().buffer;  // It is never read.
        return text = fmt::format("POSITIONS(tensor_{})", tensors_.size() - 1);
      case Term::Kind::Gather:
        text = fmt::format("GATHER(tensor_{}", add_tensor(term.tensor));
        for (size_t i = 0; i < operands.size(); ++i) {
          text += fmt::format(", LOOKUP({}, {})", looked_up_.size(), operands[i]);
          looked_up_.push_back(term.looked_up[i]);
        }
        return text += ")";
      case Term::Kind::Call:
        return text = fmt::format("fn::{}({})", term.function, fmt::join(operands, ", "));
      case Term::Kind::Reduction:
        text = fmt::format("reduced_{}", reductions_.size());
        reductions_.push_back(fmt::format("REDUCE({}, {}, {})", text, term.function, operands[0]));
    }
    return text;
  }

  size_t add_tensor(const Tensor& tensor) {
    expect_plain(tensor, "an operand");
    expect(tensor.rank() == tensors_.front().rank(), Misfit::Aspect::Rank,
           "An operand has rank {}, but the result has rank {}.", tensor.rank(),
           tensors_.front().rank());
    tensors_.push_back(tensor);
    return tensors_.size() - 1;
  }

  // A dimension along which some tensor is repeated in runs becomes two.
  void spread(size_t axis) {
    const auto size_of = [&](const Tensor& it) { return it.dimensions[axis].size.value; };
    const bool is_reduced = !reductions_.empty() && axis + 1 == tensors_.front().rank();
    const auto widest = is_reduced && is_one_per_row_
                            ? std::ranges::max_element(tensors_, {}, size_of)
                            : tensors_.begin();
    const Extent whole = widest->dimensions[axis].size;
    Extent run = whole;
    for (Tensor& tensor : tensors_) {
      Dimension& it = tensor.dimensions[axis];
      if (it.size.value == 1) it = {whole, 0};
      if (it.size.value == whole.value || it.size.value == run.value) continue;
      expect(run.value == whole.value && whole.value % it.size.value == 0 && !is_reduced,
             Misfit::Aspect::Shape, "An operand's {} positions cannot be repeated to give {}.",
             it.size.value, whole.value);
      run = it.size;
    }
    if (run.value == whole.value) return;
    for (Tensor& tensor : tensors_) {
      tensor = size_of(tensor) == whole.value
                   ? split(tensor, axis, run)
                   : repeated(tensor, axis, {whole.value / run.value, whole.varies || run.varies});
    }
  }

  void declare(KernelSource& kernel) const {
    kernel.macro("FORMULA", value_);
    kernel.writes("result", tensors_.front());
    for (size_t i = 1; i < tensors_.size(); ++i)
      kernel.reads(fmt::format("tensor_{}", i), tensors_[i]);
    for (size_t i = 0; i < numbers_.size(); ++i)
      kernel.real(fmt::format("number_{}", i), numbers_[i]);
    for (size_t i = 0; i < looked_up_.size(); ++i) {
      kernel.size(fmt::format("lookup_size_{}", i), looked_up_[i].size);
      kernel.size(fmt::format("lookup_stride_{}", i), looked_up_[i].stride);
    }
  }

  void simplify() {
    std::vector<Tensor*> all;
    all.reserve(tensors_.size());
    for (Tensor& tensor : tensors_) all.push_back(&tensor);
    simplify_together(all);
  }

  void add_by_elements(Plan& plan) {
    simplify();
    for (Tensor& tensor : tensors_) tensor = tensor.as_rows();
    // Whatever the result's type, the work is done on floats.
    Tensor as_floats = tensors_.front();
    as_floats.type = Type::F32;
    ChunkedKernel kernel(plan.target(), "formula_elements.hpp", {&as_floats});
    declare(kernel);
    kernel.add_to(plan);
  }

  void add_by_rows(Plan& plan) {
    std::vector<Dimension> rows;
    for (Tensor& tensor : tensors_) {
      rows.push_back(tensor.columns());
      tensor.dimensions.pop_back();
    }
    simplify();
    for (size_t i = 0; i < tensors_.size(); ++i)
      tensors_[i].dimensions.insert(tensors_[i].dimensions.end(), {Dimension(), rows[i]});

    const Target& target = plan.target();
    const Extent columns = rows.front().size;
    const Extent planes = tensors_.front().planes();
    const int lanes = target.is_gpu() ? 4 : target.vector_bytes / 2;
    const int64_t parts = columns.varies ? most_gpu_threads / 2 : pieces(columns.value, lanes);
    const int threads =
        target.is_gpu() ? std::max(fitting_power(parts, most_gpu_threads), target.warp) : 1;
    const Extent per_group =
        target.is_gpu() ? 1 : Extent(pieces(cpu_elements_per_group, columns.value), true);
    KernelSource kernel(target, "formula_rows.hpp", threads);
    kernel.constant("lanes", lanes);
    kernel.flag("is_one_per_row", is_one_per_row_);
    kernel.macro("REDUCTIONS", fmt::to_string(fmt::join(reductions_, " ")));
    kernel.size("planes", planes);
    kernel.size("planes_per_group", per_group);
    kernel.size("columns", columns);
    declare(kernel);
    plan.launch(kernel, pieces(planes.value, per_group.value));
  }

  std::vector<Tensor> tensors_;  // The result comes first.
  std::vector<float> numbers_;
  std::vector<Dimension> looked_up_;
  std::map<const Term*, std::string> spelled_;
  std::vector<std::string> reductions_;
  std::string value_;
  bool is_one_per_row_ = false;
};

void evaluate(Plan& plan, const Formula& formula, const Tensor& result) {
  FormulaKernel(formula, result).add_to(plan);
}

}  // namespace plait::ops
