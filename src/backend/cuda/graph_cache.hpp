#pragma once

#include <list>
#include <unordered_map>

#include "backend/cuda/beacon.hpp"
#include "backend/cuda/graph.hpp"

namespace plait::backend::cuda {

// One stream's graphs for the sequences of kernels that it has met more than once.
//
// A graph has a beacon of its own, whose values count from its first tick, so that only changed
// arguments have to be written to it. It is therefore in flight at most once at a time.
class GraphCache {
 public:
  explicit GraphCache(Gpu& gpu);

  // Each launch has the tick before its own as its beacon's value, and the last only reports.
  // Returns false, with the beacons' addresses undefined, if they must be launched one by one.
  bool launch(const Scope& cuda, StreamHandle* stream, std::span<KernelLaunch> launches);
  // The last tick that a graph has shown to be complete.
  Tick progress();

 private:
  struct Entry {
    Beacon beacon;
    uint64_t key = 0;
    std::unique_ptr<Graph> graph;
    Tick base = 0;  // The beacon shows one more than the ticks since this.
    Tick end = 0;
  };

  bool find_idle(uint64_t key, std::span<const KernelLaunch> launches);
  bool add_idle(uint64_t key);

  Gpu& gpu_;
  const std::unique_ptr<Memory> beacons_;
  std::list<Entry> idle_;  // The latest first.
  std::list<Entry> in_flight_;
  std::unordered_map<uint64_t, unsigned> sightings_;
  Tick progress_ = 0;
};

}  // namespace plait::backend::cuda
