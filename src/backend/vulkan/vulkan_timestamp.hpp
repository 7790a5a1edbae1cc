#pragma once

#include "backend/vulkan/context.hpp"

namespace plait::backend::vulkan {

struct Query {
  std::shared_ptr<const Owned<VkQueryPool>> pool;
  uint32_t index = 0;
};

// Hands out timestamps, and relates the device's clock to the host's.
class DeviceClock {
 public:
  explicit DeviceClock(Context& context) : context_(context) {}

  // The first call waits for the first queue. Throws Unsupported if a queue cannot tell the time.
  std::unique_ptr<Timestamp> make_timestamp();
  uint64_t nanoseconds(const Query& query) const;

 private:
  Query new_query();
  std::optional<uint64_t> read(const Query& query) const;
  void calibrate(const Query& query);

  Context& context_;
  std::mutex mutex_;
  Query next_;
  Shelf<Query> queries_;
  uint32_t valid_bits_ = 0;  // Zero until the two below have been taken, at the same moment.
  uint64_t anchor_ticks_ = 0;
  Clock::time_point anchor_time_;
};

// The timestamp must come from a DeviceClock.
void record_timestamp(VkCommandBuffer commands, const Timestamp& timestamp);

}  // namespace plait::backend::vulkan
