// From a program's text to its first result, since drivers compile at different moments.
#pragma once

#include "cases/session.hpp"
#include "harness/suite.hpp"

namespace plait::bench {

// A program that no cache holds until it has been built with the same salt.
struct SaltedProgram {
  bool is_large = false;
  uint32_t salt = 0;

  std::string source() const;
};

// The buffers of a salted program's kernel.
class SaltedRun {
 public:
  explicit SaltedRun(Session& s);

  void run(const cl::Program& built) const;
  void check(const SaltedProgram& program) const;

 private:
  Session& s_;
  Array<uint32_t> block_, out_;
};

struct FreshStart {
  SaltedProgram program;
  bool shares_caches = false;  // With this process. Otherwise they are empty.
  int binary_file = -1;        // An inherited file to load the program from, in place of its text.
};

struct FirstResult {
  double seconds_from_start = 0;
  double seconds_from_build = 0;
  double resident_bytes = 0;
};

// Starts a process on the same driver, which builds the program, runs it and checks the result.
FirstResult first_result_of_fresh_process(const Settings& settings, const FreshStart& start);

// That process's side. Other requests go to `respond`.
Responder answering_first_results(const Settings& settings, Responder respond);

}  // namespace plait::bench
