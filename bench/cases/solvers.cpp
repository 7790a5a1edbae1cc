// Iterative solvers whose kernels are so small that launches and waits set the pace.

#include <numeric>

#include "cases/cases.hpp"

namespace plait::bench {
namespace {

using Vector = Array<float>;

constexpr int side = 64, unknowns = side * side, group = 128, iterations = 40;
// The operator's eigenvalues are within `spread` of its diagonal.
constexpr float diagonal = 4.2F, spread = 4;

// The vectors and the steps of a solver. As in most programs, each kernel has one object, whose
// arguments are set before every launch.
class System {
 public:
  explicit System(Session& s)
      : x(s.output<float>(unknowns)),
        residual(s.output<float>(unknowns)),
        direction(s.output<float>(unknowns)),
        product(s.output<float>(unknowns)),
        s_(s),
        b_(s.input<float>(unknowns)),
        sums_(s.output<float>(unknowns / group)),
        program_(s.build(kernel_source("solver"))),
        apply_(program_, "apply_operator"),
        axpby_(program_, "axpby"),
        dot_(program_, "dot_groups") {}

  void restart() const {
    s_.queue.enqueueFillBuffer(x.buffer, 0.0F, 0, x.bytes());
    s_.queue.enqueueCopyBuffer(b_.buffer, residual.buffer, 0, 0, b_.bytes());
    s_.queue.enqueueCopyBuffer(b_.buffer, direction.buffer, 0, 0, b_.bytes());
  }

  void apply_to_direction() { enqueue(apply_, cl::NullRange, side, diagonal, direction, product); }

  void axpby(float a, const Vector& from, float b, const Vector& to) {
    enqueue(axpby_, cl::NullRange, a, from, b, to);
  }

  float dot(const Vector& a, const Vector& b) {
    enqueue(dot_, cl::NDRange(group), a, b, sums_, cl::Local(group * sizeof(float)));
    const std::vector<float>& sums = s_.read(sums_);
    return std::reduce(sums.begin(), sums.end());
  }

  void check() const {
    s_.read(x);
    const auto at = [&](int column, int row) {
      return std::min(column, row) < 0 || std::max(column, row) >= side ? 0
                                                                        : x[row * side + column];
    };
    for (int i = 0; i < unknowns; ++i) {
      const int column = i % side, row = i / side;
      const float error = diagonal * x[i] - at(column - 1, row) - at(column + 1, row) -
                          at(column, row - 1) - at(column, row + 1) - b_[i];
      require(std::abs(error) < 1e-3, "Equation {} is off by {}.", i, error);
    }
  }

  Vector x, residual, direction, product;

 private:
  void enqueue(cl::Kernel& kernel, const cl::NDRange& local, const auto&... arguments) const {
    set_arguments(kernel, arguments...);
    s_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(unknowns), local);
  }

  Session& s_;
  Vector b_, sums_;
  cl::Program program_;
  cl::Kernel apply_, axpby_, dot_;
};

// Six kernels and two blocking reads in each iteration.
void conjugate_gradients(System& system) {
  float norm = system.dot(system.residual, system.residual);
  for (int step = 0; step < iterations; ++step) {
    system.apply_to_direction();
    const float length = norm / system.dot(system.direction, system.product);
    system.axpby(length, system.direction, 1, system.x);
    system.axpby(-length, system.product, 1, system.residual);
    const float before = std::exchange(norm, system.dot(system.residual, system.residual));
    system.axpby(1, system.residual, norm / before, system.direction);
  }
}

// Four kernels in each iteration, and a test of convergence in every tenth.
void chebyshev(System& system) {
  constexpr float ratio = diagonal / spread;
  float weight = 1 / ratio;
  system.axpby(0, system.residual, 1 / diagonal, system.direction);
  for (int step = 1; step <= iterations; ++step) {
    system.apply_to_direction();
    system.axpby(1, system.direction, 1, system.x);
    system.axpby(-1, system.product, 1, system.residual);
    const float before = std::exchange(weight, 1 / (2 * ratio - weight));
    system.axpby(2 * weight / spread, system.residual, weight * before, system.direction);
    if (step % 10 == 0 && system.dot(system.residual, system.residual) < 1e-12) break;
  }
}

template <void (*solve)(System&)>
Workload solver(Session& s) {
  const auto system = std::make_shared<System>(s);
  const auto run = [=] {
    system->restart();
    solve(*system);
  };
  return {run, [=] { system->check(); }, iterations};
}

}  // namespace

std::vector<Case> solver_cases() {
  return {{"conjugate_gradients", solver<conjugate_gradients>, "latency"},
          {"chebyshev", solver<chebyshev>, "latency"}};
}

}  // namespace plait::bench
