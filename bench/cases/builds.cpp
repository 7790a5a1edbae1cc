// What it costs to get a first result, in a running process and in a fresh one.

#include <cstdio>
#include <random>

#include "cases/cases.hpp"
#include "cases/first_result.hpp"

namespace plait::bench {
namespace {

enum class Origin { Cold, Cached, Binary };

SaltedProgram unseen_program(bool is_large) {
  return {is_large, std::random_device()()};
}

template <Origin origin, bool is_large>
Workload in_this_process(Session& s) {
  const SaltedRun salted(s);
  const auto program = std::make_shared<SaltedProgram>(unseen_program(is_large));
  const auto run = [=, &s] {
    if (origin == Origin::Cold) ++program->salt;
    salted.run(s.build(program->source()));
  };
  return {run, [=] { salted.check(*program); }};
}

// Taken after a run, by when a driver that compiles late has machine code to put in it.
std::shared_ptr<FILE> save_binary(Session& s, const SaltedProgram& program) {
  const cl::Program built = s.build(program.source());
  SaltedRun(s).run(built);
  const std::vector<unsigned char> bytes = built.getInfo<CL_PROGRAM_BINARIES>().front();
  FILE* opened = std::tmpfile();
  require(opened != nullptr, "There is no room for a temporary file.");
  std::shared_ptr<FILE> file(opened, [](FILE* it) { std::fclose(it); });
  require(std::fwrite(bytes.data(), 1, bytes.size(), opened) == bytes.size() &&
              std::fflush(opened) == 0,
          "The binary cannot be written.");
  return file;
}

// The run before the first check fills the caches, and each process checks its own result.
template <Origin origin, bool is_large, double FirstResult::* figure>
Workload in_fresh_process(Session& s) {
  const SaltedProgram program = unseen_program(is_large);
  const auto binary = origin == Origin::Binary ? save_binary(s, program) : nullptr;
  const auto result = std::make_shared<FirstResult>();
  const auto run = [=, &s] {
    *result = first_result_of_fresh_process(
        s.settings, {program, origin == Origin::Cached, binary ? fileno(binary.get()) : -1});
  };
  return {.run = run, .check = [] {}, .figure = [=] { return (*result).*figure; }};
}

}  // namespace

std::vector<Case> build_cases() {
  using enum Origin;
  constexpr bool small = false, large = true;
  constexpr auto from_build = &FirstResult::seconds_from_build;
  constexpr auto from_start = &FirstResult::seconds_from_start;
  return {{"cold_small", in_this_process<Cold, small>, "build"},
          {"cold_large", in_this_process<Cold, large>, "build"},
          {"cached_small", in_this_process<Cached, small>, "build"},
          {"cached_large", in_this_process<Cached, large>, "build"},
          {"disk_small", in_fresh_process<Cached, small, from_build>, "build"},
          {"disk_large", in_fresh_process<Cached, large, from_build>, "build"},
          {"binary_small", in_fresh_process<Binary, small, from_build>, "build"},
          {"binary_large", in_fresh_process<Binary, large, from_build>, "build"},
          {"start_cold", in_fresh_process<Cold, small, from_start>, "build"},
          {"start_cached", in_fresh_process<Cached, small, from_start>, "build"},
          {"after_build", in_fresh_process<Cold, small, &FirstResult::resident_bytes>, "memory",
           Unit::Bytes}};
}

}  // namespace plait::bench
