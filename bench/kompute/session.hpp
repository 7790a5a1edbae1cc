// One kp::Manager, and what the cases need to describe their work on it. Only the API of Kompute
// 0.9.0 is used.
#pragma once

#include <span>

#include <kompute/Kompute.hpp>

#include "harness/settings.hpp"
#include "harness/workload.hpp"

namespace plait::bench::kompute {

using Tensors = std::vector<std::shared_ptr<kp::Tensor>>;
using Algorithm = std::shared_ptr<kp::Algorithm>;
using Sequence = std::shared_ptr<kp::Sequence>;

// A tensor, with the contents it was given or had when it was last read.
template <typename T>
struct Array {
  std::shared_ptr<kp::Tensor> tensor;
  std::shared_ptr<std::vector<T>> host;

  size_t size() const { return host->size(); }
  T operator[](size_t index) const { return (*host)[index]; }
  operator std::shared_ptr<kp::Tensor>() const { return tensor; }
};

class Session : public Inputs {
 public:
  explicit Session(const Settings& settings);

  template <typename T>
  Array<T> input(std::vector<T> values) {
    const std::shared_ptr<kp::Tensor> tensor = manager.tensorT(values);
    transfers_->eval<kp::OpTensorSyncDevice>(Tensors{tensor});
    return {tensor, std::make_shared<std::vector<T>>(std::move(values))};
  }

  template <typename T>
  Array<T> input(size_t count, double low = -1, double high = 1) {
    return input(random<T>(count, low, high));
  }

  // A tensor that is overwritten before each checked run.
  template <typename T>
  Array<T> output(size_t count) {
    Array<T> array = input(std::vector<T>(count));
    outputs_.push_back(array);
    return array;
  }

  template <typename T>
  std::vector<T>& read(const Array<T>& array) const {
    transfers_->eval<kp::OpTensorSyncLocal>(Tensors{array});
    std::copy_n(array.tensor->template data<T>(), array.size(), array.host->data());
    return *array.host;
  }

  Algorithm algorithm(std::span<const uint32_t> spirv, const Tensors& tensors,
                      std::array<int, 3> groups, const std::vector<int>& push = {},
                      const std::vector<int>& constants = {});

  // The dispatch `times` over, each with the barrier that the next needs.
  Sequence chain(const Algorithm& algorithm, int times);
  // Enough dispatches to a sequence that the cost of an eval does not show.
  Workload dispatches(const Algorithm& algorithm, Action check);

  std::string device_name() const;
  void begin_case();
  // Sets every bit of the outputs, which makes each real a NaN.
  void spoil_outputs() const;
  void finish() const {}  // Every eval waits.

  kp::Manager manager;

 private:
  Sequence transfers_ = manager.sequence();
  Tensors outputs_;
  double least_eval_seconds_;
};

using Case = CaseFor<Session>;

std::vector<Case> shader_cases();
std::vector<Case> api_cases();

}  // namespace plait::bench::kompute
