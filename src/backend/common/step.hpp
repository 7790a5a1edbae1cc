// A command becomes one or more steps, each with a tick of its own.
#pragma once

#include <functional>

#include "device/device.hpp"

namespace plait::backend {

class Accelerator;

enum class Route {
  Device,  // The driver does all of it.
  Native,
  Timestamp,
  Upload,    // From pageable memory, through a pinned buffer.
  Download,  // The reverse.
  Host,      // The host does all of it, once everything before has completed.
  Wait,
};

struct Step {
  Route route = Route::Device;
  Command command;
  bool is_brief = false;  // Known to take a few microseconds at most.
  bool may_write_host = false;

  // Whether issuing it would hold up a submit.
  bool is_slow_to_issue() const {
    return !is_brief &&
           (route == Route::Upload || route == Route::Download || route == Route::Host);
  }
};

// A step with its own copy of what the command's spans refer to.
class SavedStep {
 public:
  explicit SavedStep(const Step& step);
  SavedStep(SavedStep&&) = default;

  const Step& step() const { return step_; }

 private:
  Step step_;
  Bytes bytes_;
  std::vector<Binding> bindings_;
};

// A large copy of pageable memory is cut up, so that the host and the bus work at the same time.
void plan_steps(Accelerator& gpu, const Command& command,
                const std::function<void(const Step&)>& emit);

// Each run of steps that need nothing of the host becomes one native step.
class GpuRecording final : public Recording {
 public:
  GpuRecording(Accelerator& gpu, std::span<const Command> commands);

  std::span<const SavedStep> steps() const { return steps_; }

 private:
  void add_run(Accelerator& gpu, std::vector<SavedStep> run);

  std::vector<std::unique_ptr<NativeCommands>> natives_;
  std::vector<SavedStep> steps_;
};

}  // namespace plait::backend
