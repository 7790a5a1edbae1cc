#include "backend/cpu/task.hpp"

#include <algorithm>
#include <cstring>

#include "backend/common/host_machine.hpp"
#include "backend/common/shapes.hpp"
#include "backend/cpu/cpu_code.hpp"

namespace plait::backend::cpu {
namespace {

constexpr uint64_t transfer_piece_bytes = 32 << 10;
constexpr uint64_t bytes_per_instruction = 16;
constexpr uint64_t instructions_per_row = 32;

// A large last-level cache is shared with other programs, or split among groups of cores.
uint64_t useful_cache_bytes() {
  return std::min<uint64_t>(HostMachine::get().cache_bytes, 32 << 20);
}

}  // namespace

void CpuTimestamp::write() {
  nanoseconds_.store(std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(),
                     std::memory_order_release);
}

void Task::assign(const Command& command, unsigned threads) {
  pieces_ = 1;
  cost_ = 1;
  pace_ = nullptr;
  std::visit(Overloaded{
                 [&](const Dispatch& dispatch) { assign_dispatch(dispatch, threads); },
                 [&](const Copy& copy) {
                   const Size3 extent = work_.emplace<Copy>(join_rows(copy)).extent;
                   cut_transfer(volume(extent), extent[1] * extent[2], 2 * volume(extent));
                 },
                 [&](const Fill& fill) {
                   work_ = Filling{fill.memory->host_address() + fill.offset, fill.size,
                                   FillPattern(fill.pattern)};
                   cut_transfer(fill.size, 1, fill.size);
                 },
                 [&](const HostCall& call) {
                   work_ = call;
                   cost_ = unbounded;
                 },
                 [](const Native&) {
                   fail(ErrorKind::InvalidArgument, "The CPU cannot run a GPU driver's commands.");
                 },
                 [&](const auto& brief) { work_ = brief; },
             },
             command);
}

void Task::assign_dispatch(const Dispatch& dispatch, unsigned threads) {
  const auto& code = static_cast<const CpuCode&>(*dispatch.code);
  arguments_.assign(dispatch.arguments.begin(), dispatch.arguments.end());
  uint64_t bytes_bound = 0;
  for (const Binding& binding : dispatch.bindings) {
    bytes_bound += binding.size;
    const std::byte* address =
        binding.memory != nullptr ? binding.memory->host_address() + binding.offset : nullptr;
    std::memcpy(&arguments_[code.slot_offset(binding.parameter)], &address, sizeof address);
  }
  cost_ = code.cost(dispatch.grid);
  // Groups that wait for each other need their threads from the start.
  if (!code.kernel().may_wait()) pace_ = &code.pace();
  items_ = volume(dispatch.grid.global_size);
  // Fewer tiles cost less, but a launch that begins alone may yet have to be shared.
  if (pace_ != nullptr && pace_->favors_one_thread(items_)) threads = std::min(threads, 2U);
  compiler::cpu::Tiling tiling = code.kernel().tile(dispatch.grid, dispatch.dynamic_local_bytes,
                                                    cost_ <= tiny_cost ? 1 : threads);
  // The next kernel may well read the output, so this errs on the side of the cache.
  constexpr uint64_t most_bytes_per_item = 64;
  tiling.streams = std::min(bytes_bound / most_bytes_per_item, items_) >=
                           2 * useful_cache_bytes() / most_bytes_per_item
                       ? 1
                       : 0;
  work_ = Launch{&code.kernel(), tiling};
  pieces_ = tiling.tiles();
}

void Task::cut_transfer(uint64_t bytes, uint64_t rows, uint64_t bytes_touched) {
  pieces_ = std::max<uint64_t>(divide_up(bytes, transfer_piece_bytes), 1);
  cost_ = bytes / bytes_per_instruction + rows * instructions_per_row;
  stores_ = bytes_touched >= useful_cache_bytes() ? Stores::Streamed : Stores::Cached;
}

void Task::run(uint64_t first, uint64_t end, Arena& arena) const {
  const uint64_t first_byte = first * transfer_piece_bytes;
  const uint64_t end_byte = end * transfer_piece_bytes;
  std::visit(
      Overloaded{
          [](std::monostate) {},
          [&](const Launch& launch) {
            launch.kernel->run(arguments_.data(), launch.tiling,
                               arena.reserve(launch.tiling.arena_bytes), first, end);
          },
          [&](const Copy& copy) {
            copy_bytes(copy, first_byte, std::min(end_byte, volume(copy.extent)), stores_);
          },
          [&](const Filling& fill) {
            fill.pattern.write(fill.start + first_byte, std::min(end_byte, fill.size) - first_byte,
                               stores_);
          },
          // The stream holds this task back until the tick has settled, so this only rethrows.
          [](const Wait& wait) { wait.stream->wait(wait.tick, {}); },
          [](const WriteTimestamp& write) { static_cast<CpuTimestamp*>(write.timestamp)->write(); },
          [](const HostCall& call) { call.function(call.context); },
      },
      work_);
}

CpuRecording::CpuRecording(std::span<const Command> commands, unsigned threads)
    : tasks_(std::max<size_t>(commands.size(), 1)) {
  for (size_t i = 0; i < commands.size(); ++i) tasks_[i].assign(commands[i], threads);
}

}  // namespace plait::backend::cpu
