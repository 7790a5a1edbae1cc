#include "backend/common/step.hpp"

#include <bit>

#include "backend/common/accelerator.hpp"
#include "backend/common/shapes.hpp"

namespace plait::backend {
namespace {

constexpr uint64_t largest_brief_transfer = 128 << 10;
constexpr uint64_t most_brief_rows = 256;
constexpr uint64_t smallest_chunk = 256 << 10;

// Each chunk costs the copying threads a meeting, and nothing overlaps with the first.
uint64_t chunk_for(uint64_t bytes) {
  return std::bit_floor(std::max({smallest_chunk, std::min<uint64_t>(bytes / 4, 4 << 20),
                                  std::min<uint64_t>(bytes / 16, 8 << 20)}));
}

bool is_on_host(const Memory* memory) {
  return memory == nullptr || memory->host_address() != nullptr;
}

bool is_brief(const Size3& extent) {
  return volume(extent) <= largest_brief_transfer && extent[1] * extent[2] <= most_brief_rows;
}

void plan_copy(Accelerator& gpu, const Copy& copy, const std::function<void(const Step&)>& emit) {
  const bool to_host = is_on_host(copy.to.memory);
  const auto emit_as = [&](Route route, const Copy& part) {
    emit({route, part, is_brief(part.extent), to_host});
  };
  const uint64_t bytes = volume(copy.extent);
  if (bytes == 0) return emit_as(Route::Device, copy);
  if (to_host && is_on_host(copy.from.memory)) {
    // The host is quicker at the copy itself, but must first wait for the GPU.
    const bool stays_in_line = gpu.copies_between_pinned() && is_brief(copy.extent) &&
                               copy.from.memory != nullptr && copy.to.memory != nullptr;
    return emit_as(stays_in_line ? Route::Device : Route::Host, copy);
  }
  const Place& near = to_host ? copy.to : copy.from;
  if (near.memory != nullptr || gpu.is_pinned(near, copy.extent)) {
    return emit_as(Route::Device, copy);
  }
  const Route route = to_host ? Route::Download : Route::Upload;
  if (gpu.is_copied_whole(*(to_host ? copy.from : copy.to).memory)) return emit_as(route, copy);
  const uint64_t chunk = chunk_for(bytes);
  const Size3 largest{chunk, std::max<uint64_t>(chunk / copy.extent[0], 1),
                      std::max<uint64_t>(chunk / (copy.extent[0] * copy.extent[1]), 1)};
  for_each_box(copy.extent, largest, [&](const Size3& origin, const Size3& extent) {
    emit_as(route, part_of(copy, origin, extent));
  });
}

bool binds_host_memory(const Dispatch& dispatch) {
  if (dispatch.reaches_unbound_memory) return true;
  return std::ranges::any_of(dispatch.bindings, [](const Binding& binding) {
    return binding.memory != nullptr && is_on_host(binding.memory);
  });
}

}  // namespace

SavedStep::SavedStep(const Step& step) : step_(step) {
  const auto keep = [](auto& view, auto& storage) {
    storage.assign(view.begin(), view.end());
    view = storage;
  };
  if (auto* dispatch = std::get_if<Dispatch>(&step_.command)) {
    keep(dispatch->arguments, bytes_);
    keep(dispatch->bindings, bindings_);
  } else if (auto* fill = std::get_if<Fill>(&step_.command)) {
    keep(fill->pattern, bytes_);
  }
}

void plan_steps(Accelerator& gpu, const Command& command,
                const std::function<void(const Step&)>& emit) {
  std::visit(Overloaded{
                 [&](const Dispatch& dispatch) {
                   emit({.command = command, .may_write_host = binds_host_memory(dispatch)});
                 },
                 [&](const Copy& copy) { plan_copy(gpu, join_rows(copy), emit); },
                 [&](const Fill& fill) {
                   emit({.command = command,
                         .is_brief = is_brief({fill.size, 1, 1}),
                         .may_write_host = is_on_host(fill.memory)});
                 },
                 [&](const Wait&) {
                   emit({.route = Route::Wait, .command = command, .may_write_host = true});
                 },
                 [&](const WriteTimestamp&) {
                   emit({.route = Route::Timestamp, .command = command, .is_brief = true});
                 },
                 [&](const Native&) {
                   emit({.route = Route::Native, .command = command, .may_write_host = true});
                 },
                 [&](const HostCall&) {
                   emit({.route = Route::Host, .command = command, .may_write_host = true});
                 },
             },
             command);
}

GpuRecording::GpuRecording(Accelerator& gpu, std::span<const Command> commands) {
  std::vector<SavedStep> run;
  for (const Command& command : commands) {
    plan_steps(gpu, command, [&](const Step& step) {
      if (gpu.can_record(step)) {
        run.emplace_back(step);
        return;
      }
      add_run(gpu, std::exchange(run, {}));
      steps_.emplace_back(step);
    });
  }
  add_run(gpu, std::move(run));
}

void GpuRecording::add_run(Accelerator& gpu, std::vector<SavedStep> run) {
  if (run.empty()) return;
  std::unique_ptr<NativeCommands> native = gpu.record(run);
  if (!native) {
    std::ranges::move(run, std::back_inserter(steps_));
    return;
  }
  const bool may_write_host =
      std::ranges::any_of(run, [](const SavedStep& saved) { return saved.step().may_write_host; });
  steps_.emplace_back(Step{.route = Route::Native,
                           .command = Native{natives_.emplace_back(std::move(native)).get()},
                           .may_write_host = may_write_host});
}

}  // namespace plait::backend
