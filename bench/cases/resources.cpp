// The processor time that a driver uses while the program has nothing to do.

#include <ctime>
#include <thread>

#include "cases/cases.hpp"
#include "harness/trial.hpp"

namespace plait::bench {
namespace {

using namespace std::chrono_literals;

// The figure is the cores that all threads of this process use during `wait`.
Workload cores_used(const Action& begin, const Action& wait, const Action& check) {
  const auto cores = std::make_shared<double>();
  const auto run = [=] {
    begin();
    const double start = now();
    const std::clock_t before = std::clock();
    wait();
    *cores = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / (now() - start);
  };
  return {.run = run, .check = check, .figure = [=] { return *cores; }};
}

// What `spin` in kernels/launches.cl computes, by repeated squaring of its step.
uint32_t spun(uint64_t steps) {
  uint32_t state = 1;
  for (uint32_t factor = 1664525, term = 1013904223; steps > 0; steps /= 2) {
    if (steps % 2 == 1) state = state * factor + term;
    term *= factor + 1;
    factor *= factor;
  }
  return state;
}

struct Spinner {
  explicit Spinner(Session& session)
      : s(session), program(s.build(kernel_source("launches"))), out(s.output<uint32_t>(1)) {}

  Action run(uint64_t steps) const {
    return in_order({s.launch(program, "spin", {{1}}, steps, out), [&s = s] { s.finish(); }});
  }

  Action check(uint64_t steps) const {
    return expect(s, out, 0, [=](int) { return spun(steps); });
  }

  uint64_t steps_in_a_second() const {
    run(1)();
    for (uint64_t steps = 1 << 16;; steps *= 2) {
      const double start = now();
      run(steps)();
      if (const double elapsed = now() - start; elapsed > 0.1) return steps / elapsed;
    }
  }

  Session& s;
  cl::Program program;
  Array<uint32_t> out;
};

Workload waiting(Session& s) {
  const Spinner spinner(s);
  const uint64_t steps = spinner.steps_in_a_second();
  return cores_used([] {}, spinner.run(steps), spinner.check(steps));
}

// A driver may poll for a moment after its last command.
Workload idle(Session& s) {
  const Spinner spinner(s);
  return cores_used(
      in_order({spinner.run(1000), [] { std::this_thread::sleep_for(50ms); }}),
      [] { std::this_thread::sleep_for(200ms); }, spinner.check(1000));
}

}  // namespace

std::vector<Case> resource_cases() {
  return {{"waiting", waiting, "cpu_use", Unit::Cores}, {"idle", idle, "cpu_use", Unit::Cores}};
}

}  // namespace plait::bench
