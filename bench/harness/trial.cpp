#include "harness/trial.hpp"

#include <chrono>

#include "cases/workload.hpp"

namespace plait::bench {
namespace {

// Runs are timed in batches this long, so that a kernel's time does not include a round trip.
constexpr double batch_seconds = 0.002;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Trial {
 public:
  explicit Trial(const Settings& settings) : settings_(settings), session_(settings) {}

  std::string respond(const std::string& request) {
    if (request == "device") return session_.device.getInfo<CL_DEVICE_NAME>();
    if (request == "time") return fmt::to_string(time_round(settings_.round_seconds));
    if (request == "check") {
      check();
    } else {
      start(request.substr(request.find(' ') + 1));
    }
    return "";
  }

 private:
  void start(const std::string& name) {
    const std::vector<Case> cases = all_cases();
    const auto found = std::ranges::find(cases, name, &Case::name);
    require(found != cases.end(), "There is no case '{}'.", name);
    workload_ = {};
    session_.begin_case();
    workload_ = found->prepare(session_);
    batch_ = 1;
    check();
    time_round(settings_.warm_seconds);
  }

  void check() const {
    session_.spoil_outputs();
    workload_.run();
    session_.queue.finish();
    workload_.check();
  }

  double time_round(double seconds) {
    std::vector<double> samples;
    const double end = now() + seconds;
    do {
      const double begin = now();
      for (int i = 0; i < batch_; ++i) workload_.run();
      session_.queue.finish();
      const double elapsed = now() - begin;
      samples.push_back(elapsed / batch_ / workload_.operations);
      if (elapsed < batch_seconds / 2) batch_ *= 2;
    } while (now() < end);
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
  }

  Settings settings_;
  Session session_;
  Workload workload_;
  int batch_ = 1;
};

}  // namespace

Responder respond_in_process(const Settings& settings) {
  return [settings, trial = std::shared_ptr<Trial>()](const std::string& request) mutable {
    try {
      if (!trial) trial = std::make_shared<Trial>(settings);
      return trial->respond(request);
    } catch (const cl::Error& error) {
      throw std::runtime_error(fmt::format("{} returned {}.", error.what(), error.err()));
    }
  };
}

}  // namespace plait::bench
