#include "backend/cpu/job.hpp"

#include <algorithm>

#include "backend/common/counter.hpp"

namespace plait::backend::cpu {
namespace {

// Pieces are dealt in units, which are few enough for the dealing to cost little and small enough
// for all threads to finish together.
constexpr uint64_t most_units_per_thread = 128;
constexpr uint64_t least_unit_cost = 4096;
constexpr uint64_t least_thread_cost = Task::tiny_cost / 2;
constexpr uint32_t least_chunks_per_range = 8;
constexpr uint64_t first_share_alone = 8;

}  // namespace

void Job::open(const Task& task, bool stay_inside) {
  task_ = &task;
  if (has_failed_.load(std::memory_order_relaxed)) {
    has_failed_ = false;
    error_.reset();
  }
  width_ = std::clamp<uint64_t>(task.cost() / least_thread_cost, 1,
                                std::min<uint64_t>(task.pieces(), ranges_.size()));
  pieces_taken_alone_ = 0;
  const bool is_paced = width_ > 1 && task.pace() != nullptr;
  began_alone_ = is_alone_ = is_paced && task.pace()->favors_one_thread(task.items());
  if (is_alone_) {
    gate_ = Gate{.members = stay_inside, .width = 1};
    return;
  }
  if (is_paced) start_ = Clock::now();
  deal(stay_inside);
}

void Job::deal(bool stay_inside) {
  units_ = width_ == 1
               ? 1
               : std::min({task_->pieces() - pieces_taken_alone_, task_->cost() / least_unit_cost,
                           width_ * most_units_per_thread});
  largest_chunk_ = divide_up(units_, width_ * least_chunks_per_range);
  for (unsigned i = 0; i < width_; ++i) {
    const auto bound = [&](uint64_t seat) { return static_cast<uint32_t>(seat * units_ / width_); };
    ranges_[i].units.store({bound(i), bound(i + 1)}, std::memory_order_relaxed);
  }
  gate_ = Gate{.members = stay_inside, .width = static_cast<uint16_t>(width_)};
}

bool Job::try_join() {
  for (Gate seen = gate_; seen.has_room();) {
    const Gate joined{static_cast<uint16_t>(seen.members + 1), seen.width};
    if (gate_.compare_exchange_weak(seen, joined)) return true;
  }
  return false;
}

// Each chunk is as large as all before it, so the clock is read seldom, but in time.
std::optional<Job::Chunk> Job::take_alone(unsigned seat) {
  const uint64_t pieces = task_->pieces();
  const uint64_t first = pieces_taken_alone_;
  if (first == pieces || has_failed_) return std::nullopt;
  if (first == 0) {
    start_ = Clock::now();
  } else if (Clock::now() - start_ > task_->pace()->deadline()) {
    is_alone_ = false;
    deal(true);
    unsigned victim = 0;
    Chunk chunk = take(seat, victim).value_or(Chunk{pieces, pieces});
    chunk.wants_help = true;
    return chunk;
  }
  pieces_taken_alone_ = std::min(pieces, std::max(2 * first, divide_up(pieces, first_share_alone)));
  return Chunk{first, pieces_taken_alone_};
}

std::optional<Job::Chunk> Job::take(unsigned seat, unsigned& victim) {
  if (is_alone_) return take_alone(seat);
  const auto piece_at = [&](uint64_t unit) {
    const uint64_t pieces = task_->pieces() - pieces_taken_alone_;
    return pieces_taken_alone_ + pieces / units_ * unit + pieces % units_ * unit / units_;
  };
  for (; victim < width_ && !has_failed_.load(std::memory_order_relaxed); ++victim) {
    std::atomic<Units>& range = ranges_[(seat + victim) % width_].units;
    for (Units seen = range.load(std::memory_order_relaxed); seen.first != seen.end;) {
      const uint32_t count = std::clamp((seen.end - seen.first) / 2, 1U, largest_chunk_);
      const Units taken =
          victim == 0 ? Units{seen.first, seen.first + count} : Units{seen.end - count, seen.end};
      const Units left = victim == 0 ? Units{taken.end, seen.end} : Units{seen.first, taken.first};
      if (range.compare_exchange_weak(seen, left, std::memory_order_relaxed)) {
        return Chunk{piece_at(taken.first), piece_at(taken.end)};
      }
    }
  }
  return std::nullopt;
}

void Job::run(const Chunk& chunk, Arena& arena) noexcept try {
  task_->run(chunk.first, chunk.end, arena);
} catch (const std::exception&) {
  if (!has_failed_.exchange(true)) error_ = current_error();
}

bool Job::leave(bool all_taken) {
  for (Gate seen = gate_;;) {
    const uint16_t width = all_taken ? 0 : seen.width;
    const bool is_last = width == 0 && seen.members == 1;
    const Gate after{static_cast<uint16_t>(is_last ? 1 : seen.members - 1), width};
    if (!gate_.compare_exchange_weak(seen, after)) continue;
    if (is_last && width_ > 1 && task_->pace() != nullptr) {
      task_->pace()->note_launch(task_->items(), Clock::now() - start_, began_alone_);
    }
    return is_last;
  }
}

}  // namespace plait::backend::cpu
