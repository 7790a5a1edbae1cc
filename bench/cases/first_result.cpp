#include "cases/first_result.hpp"

#include <fstream>
#include <sstream>

#include <unistd.h>

#include "cases/sha1.hpp"
#include "harness/driver.hpp"
#include "harness/trial.hpp"

namespace plait::bench {
namespace {

constexpr int items = 256;
constexpr std::string_view verb = "first_result";

double resident_bytes() {
  double mapped_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * getpagesize();
}

cl::Program load(const Session& s, const FreshStart& start) {
  if (start.binary_file < 0) return {s.context, start.program.source()};
  cl::Program::Binaries binaries(1);
  std::vector<unsigned char>& bytes = binaries.front();
  bytes.resize(lseek(start.binary_file, 0, SEEK_END));
  require(pread(start.binary_file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "The binary cannot be read.");
  return {s.context, {s.device}, binaries};
}

// Replies with two moments, which mean the same in every process, and the memory in use.
std::string reach_first_result(const Settings& settings, const FreshStart& start) {
  Session s(settings);
  const SaltedRun salted(s);
  const double build_begins = now();
  const cl::Program program = s.build(load(s, start));
  salted.run(program);
  const double result_arrives = now();
  salted.check(start.program);
  return fmt::format("{} {} {}", build_begins, result_arrives, resident_bytes());
}

}  // namespace

std::string SaltedProgram::source() const {
  return fmt::format("#define SALT {}u\n{}", salt,
                     is_large ? kernel_source("sha1") + kernel_source("build_large")
                              : kernel_source("build_small"));
}

SaltedRun::SaltedRun(Session& s)
    : s_(s), block_(s.input<uint32_t>(16, 0, UINT32_MAX)), out_(s.output<uint32_t>(items)) {}

void SaltedRun::run(const cl::Program& built) const {
  s_.launch(built, "salted", {{items}, {64}}, block_, out_)();
  s_.finish();
}

void SaltedRun::check(const SaltedProgram& program) const {
  expect(s_, out_, 0, [&](int i) {
    const auto hash = [&](uint32_t nonce) { return sha1_first_word(block_, nonce); };
    return program.is_large ? hash(hash(hash(i + program.salt))) : block_[i % 16] + program.salt;
  })();
}

FirstResult first_result_of_fresh_process(const Settings& settings, const FreshStart& start) {
  const Responder child = respond_in_child({.shares_caches = start.shares_caches},
                                           {"plait-bench", "--serve", "--device", settings.device});
  const double process_begins = now();
  std::istringstream reply(child(fmt::format("{} {:d} {} {}", verb, start.program.is_large,
                                             start.program.salt, start.binary_file)));
  double build_begins = 0, result_arrives = 0, bytes = 0;
  reply >> build_begins >> result_arrives >> bytes;
  return {result_arrives - process_begins, result_arrives - build_begins, bytes};
}

Responder answering_first_results(const Settings& settings, Responder respond) {
  return [settings, respond = std::move(respond)](const std::string& request) {
    if (!request.starts_with(verb)) return respond(request);
    FreshStart start;
    std::istringstream(request.substr(verb.size())) >> start.program.is_large >>
        start.program.salt >> start.binary_file;
    return reach_first_result(settings, start);
  };
}

}  // namespace plait::bench
