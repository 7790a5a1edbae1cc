#include "backend/vulkan/vulkan_timestamp.hpp"

namespace plait::backend::vulkan {
namespace {

constexpr uint32_t queries_in_a_pool = 64;

class VulkanTimestamp final : public Timestamp {
 public:
  VulkanTimestamp(const DeviceClock& clock, std::shared_ptr<const Query> query)
      : clock_(clock), query_(std::move(query)) {}

  uint64_t nanoseconds() const override { return is_recorded_ ? clock_.nanoseconds(*query_) : 0; }

  const Query& query_to_record() const {
    is_recorded_ = true;
    return *query_;
  }

 private:
  const DeviceClock& clock_;
  std::shared_ptr<const Query> query_;
  mutable std::atomic<bool> is_recorded_ = false;
};

void record_query(VkCommandBuffer commands, const Query& query) {
  vk().vkCmdResetQueryPool(commands, query.pool->get(), query.index, 1);
  vk().vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query.pool->get(),
                           query.index);
}

}  // namespace

std::unique_ptr<Timestamp> DeviceClock::make_timestamp() {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Query> query = queries_.take([&] { return new_query(); });
  if (valid_bits_ == 0) calibrate(*query);
  return std::make_unique<VulkanTimestamp>(*this, std::move(query));
}

Query DeviceClock::new_query() {
  if (!next_.pool || next_.index == queries_in_a_pool) {
    next_ = {std::make_shared<Owned<VkQueryPool>>(
        create(context_.device(), vk().vkCreateQueryPool, vk().vkDestroyQueryPool,
               {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                .queryType = VK_QUERY_TYPE_TIMESTAMP,
                .queryCount = queries_in_a_pool},
               "make a timestamp"))};
  }
  return {next_.pool, next_.index++};
}

void DeviceClock::calibrate(const Query& query) {
  const Adapter& adapter = context_.adapter();
  uint32_t bits = 64;
  for (const QueueHandle& queue : context_.queues()) {
    bits = std::min(bits, adapter.families[queue.family].timestampValidBits);
  }
  if (bits == 0) fail(ErrorKind::Unsupported, "{} has no timestamps.", adapter.info.name);
  // The host hears of a timestamp late by an unknown time, so the least delay is the best guess.
  for (int attempt = 0; attempt < 3; ++attempt) {
    context_.run_now([&](VkCommandBuffer commands) { record_query(commands, query); });
    const Clock::time_point now = Clock::now();
    const uint64_t ticks = read(query).value_or(0);
    const std::chrono::duration<double, std::nano> passed(
        static_cast<double>(ticks - anchor_ticks_) * adapter.limits().timestampPeriod);
    if (attempt != 0 && now - anchor_time_ > passed) continue;
    anchor_ticks_ = ticks;
    anchor_time_ = now;
  }
  valid_bits_ = bits;
}

std::optional<uint64_t> DeviceClock::read(const Query& query) const {
  uint64_t ticks = 0;
  const VkResult result =
      vk().vkGetQueryPoolResults(context_.device(), query.pool->get(), query.index, 1, sizeof ticks,
                                 &ticks, sizeof ticks, VK_QUERY_RESULT_64_BIT);
  check(result, "read a timestamp");
  return result == VK_SUCCESS ? std::optional(ticks) : std::nullopt;
}

uint64_t DeviceClock::nanoseconds(const Query& query) const {
  const std::optional<uint64_t> ticks = read(query);
  if (!ticks) return 0;
  // A counter of 36 bits wraps within hours, so this takes the reading that is nearest to now.
  const double period = context_.adapter().limits().timestampPeriod;
  const auto ticks_to_now =
      static_cast<int64_t>(std::chrono::nanoseconds(Clock::now() - anchor_time_).count() / period);
  const uint32_t unused_bits = 64 - valid_bits_;
  const int64_t age =
      static_cast<int64_t>((anchor_ticks_ + ticks_to_now - *ticks) << unused_bits) >> unused_bits;
  return std::chrono::nanoseconds(anchor_time_.time_since_epoch()).count() +
         static_cast<int64_t>((ticks_to_now - age) * period);
}

void record_timestamp(VkCommandBuffer commands, const Timestamp& timestamp) {
  record_query(commands, static_cast<const VulkanTimestamp&>(timestamp).query_to_record());
}

}  // namespace plait::backend::vulkan
