#include "backend/cuda/step.hpp"

#include <bit>

#include "backend/common/shapes.hpp"
#include "backend/cuda/cuda_memory.hpp"

namespace plait::backend::cuda {
namespace {

constexpr uint64_t largest_brief_transfer = 128 << 10;
constexpr uint64_t most_brief_rows = 256;
constexpr uint64_t smallest_chunk = 256 << 10;
constexpr uint64_t largest_chunk = 4 << 20;
constexpr uint64_t chunks_wanted = 4;

bool is_on_host(const Memory* memory) {
  return memory == nullptr || memory->host_address() != nullptr;
}

bool is_brief(const Size3& extent) {
  return volume(extent) <= largest_brief_transfer && extent[1] * extent[2] <= most_brief_rows;
}

// A plain pointer may still lie in pinned memory: programs map a buffer to get some.
bool is_pageable(Context& context, const Place& place, const Size3& extent) {
  if (place.memory != nullptr) return false;
  const Scope cuda(context);
  const Address first = address_of(place);
  const Address end =
      first + extent[0] + (extent[1] - 1) * place.row_pitch + (extent[2] - 1) * place.slice_pitch;
  Address start = 0;
  size_t size = 0;
  std::array attributes{PointerAttribute::RangeStartAddr, PointerAttribute::RangeSize};
  std::array<void*, 2> values{&start, &size};
  cuda->cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), first);
  return start == 0 || first < start || end > start + size;
}

void plan_copy(Context& context, const Copy& copy, const std::function<void(const Step&)>& emit) {
  const bool to_host = is_on_host(copy.to.memory);
  const auto emit_as = [&](Route route, const Copy& part) {
    emit({route, part, nullptr, is_brief(part.extent), to_host});
  };
  const uint64_t bytes = volume(copy.extent);
  if (bytes == 0) return emit_as(Route::Device, copy);
  // The driver would block on a copy between two places on the host.
  if (to_host && is_on_host(copy.from.memory)) return emit_as(Route::Host, copy);
  if (!is_pageable(context, to_host ? copy.to : copy.from, copy.extent)) {
    return emit_as(Route::Device, copy);
  }
  const uint64_t chunk =
      std::clamp(std::bit_floor(bytes / chunks_wanted), smallest_chunk, largest_chunk);
  const Size3 largest{chunk, std::max<uint64_t>(chunk / copy.extent[0], 1),
                      std::max<uint64_t>(chunk / (copy.extent[0] * copy.extent[1]), 1)};
  for_each_box(copy.extent, largest, [&](const Size3& origin, const Size3& extent) {
    emit_as(to_host ? Route::Download : Route::Upload, part_of(copy, origin, extent));
  });
}

bool binds_host_memory(const Dispatch& dispatch) {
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

void plan_steps(Context& context, const Command& command,
                const std::function<void(const Step&)>& emit) {
  std::visit(Overloaded{
                 [&](const Dispatch& dispatch) {
                   emit({.command = command, .may_write_host = binds_host_memory(dispatch)});
                 },
                 [&](const Copy& copy) { plan_copy(context, join_rows(copy), emit); },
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
                 [](const Native&) {
                   fail(ErrorKind::InvalidArgument, "CUDA cannot run another driver's commands.");
                 },
                 [&](const HostCall&) {
                   emit({.route = Route::Host, .command = command, .may_write_host = true});
                 },
             },
             command);
}

}  // namespace plait::backend::cuda
