#include "backend/vulkan/arena.hpp"

namespace plait::backend::vulkan {
namespace {

constexpr uint64_t smallest_slab = 2 << 20;
constexpr uint64_t largest_slab = 64 << 20;

}  // namespace

class Arena::Slab {
 public:
  Slab(Context& context, uint32_t type, uint64_t size, bool is_mapped)
      : type(type), size(size), gaps_{{0, size}} {
    const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                          .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    memory_ = create(context.device(), vk().vkAllocateMemory, vk().vkFreeMemory,
                     {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                      .pNext = context.has_device_addresses() ? &flags : nullptr,
                      .allocationSize = size,
                      .memoryTypeIndex = type},
                     fmt::format("allocate {} bytes", size));
    if (!is_mapped) return;
    void* mapped = nullptr;
    check(vk().vkMapMemory(context.device(), memory_.get(), 0, size, 0, &mapped), "map memory");
    mapped_ = static_cast<std::byte*>(mapped);
  }

  // From the first gap that is large enough.
  std::optional<Piece> take(uint64_t bytes, uint64_t alignment) {
    const std::scoped_lock lock(mutex_);
    for (const auto [start, end] : gaps_) {
      const uint64_t offset = align(start, alignment);
      if (offset + bytes > end) continue;
      if (offset + bytes < end) gaps_[offset + bytes] = end;
      if (offset > start) {
        gaps_[start] = offset;
      } else {
        gaps_.erase(start);
      }
      return Piece{memory_.get(), offset, mapped_ != nullptr ? mapped_ + offset : nullptr};
    }
    return std::nullopt;
  }

  void give(uint64_t start, uint64_t end) {
    const std::scoped_lock lock(mutex_);
    if (const auto after = gaps_.extract(end)) end = after.mapped();
    const auto next = gaps_.lower_bound(start);
    if (next != gaps_.begin() && std::prev(next)->second == start) start = std::prev(next)->first;
    gaps_[start] = end;
  }

  const uint32_t type;
  const uint64_t size;

 private:
  // A mapping need only start at a multiple of 64 bytes, which is half of what we promise.
  uint64_t align(uint64_t offset, uint64_t alignment) const {
    const uint64_t address = reinterpret_cast<uintptr_t>(mapped_);
    return round_up(round_up(address + offset, memory_alignment) - address, alignment);
  }

  Owned<VkDeviceMemory> memory_;
  std::byte* mapped_ = nullptr;
  std::mutex mutex_;
  std::map<uint64_t, uint64_t> gaps_;  // Start and end.
};

// Drivers list the better of two suitable types first.
uint32_t Arena::choose_type(uint32_t allowed) const {
  constexpr VkMemoryPropertyFlags coherent =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  using Choices = std::array<VkMemoryPropertyFlags, 2>;
  const VkPhysicalDeviceMemoryProperties& memory = context_.adapter().memory;
  // The host reads uncached memory some tens of times more slowly.
  for (const VkMemoryPropertyFlags wanted :
       kind_ == MemoryKind::Host ? Choices{coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, coherent}
                                 : Choices{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      const bool suits = (memory.memoryTypes[type].propertyFlags & wanted) == wanted;
      if (suits && (allowed >> type & 1) != 0) return type;
    }
  }
  fail(ErrorKind::Unsupported, "{} has no suitable type of memory.", context_.adapter().info.name);
}

std::shared_ptr<const Piece> Arena::allocate(const VkMemoryRequirements& needs) {
  const uint32_t type = choose_type(needs.memoryTypeBits);
  const auto take_from = [&](const std::shared_ptr<Slab>& slab) -> std::shared_ptr<const Piece> {
    const std::optional<Piece> piece = slab->take(needs.size, needs.alignment);
    if (!piece) return nullptr;
    return {new Piece(*piece), [slab, size = needs.size](const Piece* it) {
              slab->give(it->offset, it->offset + size);
              delete it;
            }};
  };
  const auto make_slab = [&](uint64_t size) {
    return std::make_shared<Slab>(context_, type, size, kind_ == MemoryKind::Host);
  };
  const uint64_t least = needs.size + std::max(needs.alignment, memory_alignment);
  // A small piece left in it would keep a large slab alive.
  if (least > largest_slab / 4) return take_from(make_slab(least));

  const std::scoped_lock lock(mutex_);
  std::erase_if(slabs_, [](const std::weak_ptr<Slab>& slab) { return slab.expired(); });
  uint64_t total = 0;
  for (const std::weak_ptr<Slab>& weak : slabs_) {
    const std::shared_ptr<Slab> slab = weak.lock();
    if (!slab || slab->type != type) continue;
    if (auto piece = take_from(slab)) return piece;
    total += slab->size;
  }
  const auto slab = make_slab(std::max(least, std::clamp(total, smallest_slab, largest_slab)));
  slabs_.push_back(slab);
  if (!first_) first_ = slab;
  return take_from(slab);
}

}  // namespace plait::backend::vulkan
