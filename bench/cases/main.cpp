#include "cases/cases.hpp"
#include "cases/first_result.hpp"
#include "harness/trial.hpp"

namespace plait::bench {
namespace {

Responder explaining_errors(Responder respond) {
  return [respond = std::move(respond)](const std::string& request) {
    try {
      return respond(request);
    } catch (const cl::Error& error) {
      throw std::runtime_error(fmt::format("{} returned {}.", error.what(), error.err()));
    }
  };
}

Suite opencl_suite() {
  std::vector<Case> cases;
  for (const auto list : {algebra_cases, grid_cases, particle_cases, finance_cases, primitive_cases,
                          hashing_cases, pixel_cases, layer_cases, geometry_cases, traversal_cases,
                          build_cases, solver_cases, runtime_cases, resource_cases}) {
    for (const Case& entry : list()) cases.push_back(entry);
  }
  Suite suite = suite_of(
      "Runs the same checked cases on OpenCL drivers, and compares the first with the rest.",
      cases);
  suite.is_opencl = true;
  suite.respond = [plain = suite.respond](const Settings& settings) {
    return explaining_errors(answering_first_results(settings, plain(settings)));
  };
  return suite;
}

}  // namespace
}  // namespace plait::bench

int main(int argc, char** argv) {
  return plait::bench::run_suite(plait::bench::opencl_suite(), argc, argv);
}
