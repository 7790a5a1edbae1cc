// Runs cases in this process.
#pragma once

#include <chrono>
#include <memory>

#include "harness/suite.hpp"
#include "harness/workload.hpp"

namespace plait::bench {

inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <typename Session>
class Trial {
 public:
  using Cases = std::vector<CaseFor<Session>>;

  Trial(const Settings& settings, Cases cases)
      : settings_(settings), cases_(std::move(cases)), session_(settings) {}

  std::string respond(const std::string& request) {
    if (request == "device") return session_.device_name();
    if (request == "time") return fmt::to_string(time_round(settings_.round_seconds));
    if (request == "check") {
      check();
    } else {
      start(request.substr(request.find(' ') + 1));
    }
    return "";
  }

 private:
  // Runs are timed in batches this long, so that a kernel's time does not include a round trip.
  static constexpr double batch_seconds = 0.002;

  void start(const std::string& name) {
    const auto found = std::ranges::find(cases_, name, &CaseFor<Session>::name);
    require(found != cases_.end(), "There is no case '{}'.", name);
    workload_ = {};
    session_.begin_case();
    workload_ = found->prepare(session_);
    batch_ = 1;
    check();
    if (!workload_.figure) time_round(settings_.warm_seconds);
  }

  void check() const {
    session_.spoil_outputs();
    workload_.run();
    session_.finish();
    workload_.check();
  }

  double time_round(double seconds) {
    std::vector<double> samples;
    const double end = now() + seconds;
    do {
      const double begin = now();
      for (int i = 0; i < batch_; ++i) workload_.run();
      session_.finish();
      const double elapsed = now() - begin;
      samples.push_back(workload_.figure ? workload_.figure()
                                         : elapsed / batch_ / workload_.operations);
      if (!workload_.figure && elapsed < batch_seconds / 2) batch_ *= 2;
    } while (now() < end);
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
  }

  Settings settings_;
  Cases cases_;
  Session session_;
  Workload workload_;
  int batch_ = 1;
};

// The session opens at the first request.
template <typename Session>
Suite suite_of(std::string description, const std::vector<CaseFor<Session>>& cases) {
  Suite suite{std::move(description)};
  for (const CaseFor<Session>& it : cases) suite.cases.push_back({it.name, it.group, it.unit});
  suite.respond = [cases](const Settings& settings) -> Responder {
    return [=, trial = std::shared_ptr<Trial<Session>>()](const std::string& request) mutable {
      if (!trial) trial = std::make_shared<Trial<Session>>(settings, cases);
      return trial->respond(request);
    };
  };
  return suite;
}

}  // namespace plait::bench
