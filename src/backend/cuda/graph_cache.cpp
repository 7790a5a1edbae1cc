#include "backend/cuda/graph_cache.hpp"

#include "base/log.hpp"

namespace plait::backend::cuda {
namespace {

constexpr size_t most_graphs = 128;
constexpr size_t most_sequences = 4096;
constexpr size_t most_nodes = 64;
// Making a graph takes about twice as long as launching its kernels.
constexpr unsigned sightings_before_graph = 2;

void shift_beacons(std::span<KernelLaunch> launches, Tick from, Tick to) {
  for (KernelLaunch& launch : launches) launch.record().beacon_value += to - from;
}

}  // namespace

GraphCache::GraphCache(Gpu& gpu)
    : gpu_(gpu), beacons_(gpu.pool(MemoryKind::Host).allocate(most_graphs * Beacon::bytes)) {}

bool GraphCache::find_idle(uint64_t key, std::span<const KernelLaunch> launches) {
  const auto found = std::ranges::find_if(idle_, [&](const Entry& entry) {
    return entry.key == key && entry.graph && entry.graph->has_kernels_of(launches);
  });
  if (found == idle_.end()) return false;
  idle_.splice(idle_.begin(), idle_, found);
  return true;
}

bool GraphCache::add_idle(uint64_t key) {
  if (sightings_.size() == most_sequences) sightings_.clear();
  if (++sightings_[key] <= sightings_before_graph) return false;
  if (const size_t count = idle_.size() + in_flight_.size(); count < most_graphs) {
    idle_.push_front({Beacon(*beacons_, count)});
  } else if (!idle_.empty()) {
    // More sequences than fit would otherwise be made into graphs over and over.
    sightings_.clear();
    idle_.splice(idle_.begin(), idle_, std::prev(idle_.end()));
    idle_.front().graph.reset();
  } else {
    return false;
  }
  idle_.front().key = key;
  return true;
}

bool GraphCache::launch(const Scope& cuda, StreamHandle* stream, std::span<KernelLaunch> launches) {
  uint64_t key = 0;
  for (const KernelLaunch& launch : launches) key = hash_on(key, launch.kernel_id);
  progress();
  if (launches.size() > most_nodes || (!find_idle(key, launches) && !add_idle(key))) return false;

  Entry& entry = idle_.front();
  entry.base = launches.front().record().beacon_value;
  entry.end = launches.back().record().beacon_value;
  entry.beacon.word() = 0;
  for (KernelLaunch& launch : launches) launch.record().beacon_address = entry.beacon.address();
  shift_beacons(launches, entry.base, 1);
  try {
    if (entry.graph) {
      entry.graph->update(cuda, launches);
    } else {
      entry.graph = std::make_unique<Graph>(gpu_, launches);
    }
    entry.graph->launch(cuda, stream);
  } catch (const std::exception& error) {
    log(LogLevel::FailedCall, "Kernels are launched one by one: {}", error.what());
    shift_beacons(launches, 1, entry.base);
    entry.graph.reset();
    sightings_.erase(key);
    return false;
  }
  in_flight_.splice(in_flight_.end(), idle_, idle_.begin());
  return true;
}

Tick GraphCache::progress() {
  while (!in_flight_.empty()) {
    const Entry& oldest = in_flight_.front();
    const uint64_t shown = oldest.beacon.word();
    if (shown == 0) break;
    progress_ = oldest.base + shown - 1;
    if (progress_ != oldest.end) break;
    idle_.splice(idle_.begin(), in_flight_, in_flight_.begin());
  }
  return progress_;
}

}  // namespace plait::backend::cuda
