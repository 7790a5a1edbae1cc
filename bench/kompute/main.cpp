#include "harness/trial.hpp"
#include "kompute/session.hpp"

int main(int argc, char** argv) {
  namespace bench = plait::bench;
  std::vector<bench::kompute::Case> cases = bench::kompute::shader_cases();
  std::ranges::copy(bench::kompute::api_cases(), std::back_inserter(cases));
  const char* description =
      "Runs the same checked cases on builds of the kp:: API, and compares the first with the "
      "rest.";
  return bench::run_suite(bench::suite_of(description, cases), argc, argv);
}
