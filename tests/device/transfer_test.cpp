#include <cstring>

#include "device/workbench.hpp"

namespace plait::test {
namespace {

class Transfers : public DeviceTest {
 protected:
  std::unique_ptr<Memory> with(const Bytes& bytes, MemoryKind kind = MemoryKind::Device) {
    return memory_with(device(), *stream, bytes, kind);
  }

  std::unique_ptr<Stream> stream = device().make_stream();
};
PLAIT_ON_EVERY_BACK_END(Transfers);

// Comparing with EXPECT_EQ would print megabytes.
bool same(const Bytes& a, const Bytes& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size()) == 0;
}

TEST_P(Transfers, AllocationsAreAlignedAndSeparate) {
  std::vector<std::pair<Bytes, std::unique_ptr<Memory>>> held;
  for (const size_t size : {1, 127, 4096, 20'000, 20'000, 3'000'001, 3'000'001}) {
    for (const MemoryKind kind : {MemoryKind::Device, MemoryKind::Host}) {
      const Bytes bytes = random_bytes(size);
      const Memory& memory = *held.emplace_back(bytes, with(bytes, kind)).second;
      EXPECT_EQ(memory.size(), size);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(memory.host_address()) % memory_alignment, 0);
      if (kind == MemoryKind::Host) {
        EXPECT_EQ(std::memcmp(memory.host_address(), bytes.data(), size), 0);
      }
    }
  }
  for (const auto& [bytes, memory] : held) EXPECT_TRUE(same(contents(*stream, *memory), bytes));
}

TEST_P(Transfers, AnImpossibleAllocationIsAnError) {
  for (const uint64_t size : {uint64_t{1} << 55, UINT64_MAX >> 1}) {
    EXPECT_THROW(device().allocate(size, MemoryKind::Device), Error);
  }
  EXPECT_EQ(device().allocate(16, MemoryKind::Device)->size(), 16);
}

TEST_P(Transfers, DataOfAnySizeAndOffsetGoesThereAndBack) {
  for (const uint64_t size : {0, 1, 4095, 131'073, 700'001, 40'000'003}) {
    Bytes source = random_bytes(size + 3);
    Bytes expected = random_bytes(size + 200);
    const auto first = with(expected);
    const auto second = with(expected);
    Bytes back = expected;
    const Size3 extent{size, 1, 1};
    stream->submit(Copy{{.host = source.data(), .offset = 3}, {first.get(), nullptr, 7}, extent});
    stream->submit(Copy{{first.get(), nullptr, 7}, {second.get(), nullptr, 101}, extent});
    run(*stream, Copy{{second.get(), nullptr, 101}, {.host = back.data(), .offset = 101}, extent});
    std::memcpy(&expected[101], source.data() + 3, size);
    EXPECT_TRUE(same(back, expected)) << size;
    EXPECT_TRUE(same(contents(*stream, *second), expected)) << size;
  }
}

struct Rectangle {
  Size3 extent;
  Place from;
  Place to;
};

uint64_t position(const Place& place, uint64_t row, uint64_t slice) {
  return place.offset + row * place.row_pitch + slice * place.slice_pitch;
}

TEST_P(Transfers, RectanglesMoveBetweenAllKindsOfMemory) {
  const auto place = [](uint64_t offset, uint64_t row, uint64_t slice) {
    return Place{.offset = offset, .row_pitch = row, .slice_pitch = slice};
  };
  const std::vector<Rectangle> rectangles{
      {{5, 3, 2}, place(1, 7, 28), place(9, 11, 33)},
      {{8, 4, 3}, place(0, 8, 32), place(8, 8, 40)},   // The rows join.
      {{8, 4, 3}, place(0, 9, 36), place(8, 10, 40)},  // The slices join.
      {{6, 1, 5}, place(2, 0, 13), place(0, 0, 6)},    // One row has no pitch.
      {{5, 3, 4}, place(0, 6, 23), place(3, 5, 17)},   // Slices are not whole rows apart.
      {{1001, 900, 1}, place(5, 1003, 0), place(0, 1100, 0)},
      {{300, 20, 150}, place(0, 301, 6321), place(1, 320, 6400)},
      {{300'000, 2, 2}, place(0, 300'001, 600'002), place(1, 300'007, 600'014)},
  };
  for (const auto& [extent, from, to] : rectangles) {
    const auto span = [size = extent](const Place& it) {
      return position(it, size[1] - 1, size[2] - 1) + size[0] + 9;
    };
    const Bytes source = random_bytes(span(from));
    const Bytes before = random_bytes(span(to));
    Bytes expected = before;
    for (uint64_t row = 0; row < extent[1] * extent[2]; ++row) {
      const uint64_t y = row % extent[1], z = row / extent[1];
      std::memcpy(&expected[position(to, y, z)], &source[position(from, y, z)], extent[0]);
    }
    // Each side is pageable, on the device, or pinned.
    for (int kinds = 0; kinds < 9; ++kinds) {
      Copy copy{from, to, extent};
      std::array host{source, before};
      std::array<std::unique_ptr<Memory>, 2> memory;
      for (const int side : {0, 1}) {
        const int kind = side == 0 ? kinds / 3 : kinds % 3;
        if (kind != 0) memory[side] = with(host[side], static_cast<MemoryKind>(kind - 1));
        (side == 0 ? copy.from : copy.to).memory = memory[side].get();
        (side == 0 ? copy.from : copy.to).host = host[side].data();
      }
      run(*stream, copy);
      EXPECT_TRUE(same(memory[1] ? contents(*stream, *memory[1]) : host[1], expected))
          << testing::PrintToString(extent) << ", kinds " << kinds;
    }
  }
}

TEST_P(Transfers, FillsRepeatPatternsOfEverySize) {
  for (uint64_t width = 1; width <= 128; width *= 2) {
    const uint64_t most = width == 16 ? 40'000'000 : 300'000;
    for (const uint64_t size : {uint64_t{0}, width, 37 * width, round_up(most, width)}) {
      const Bytes pattern = random_bytes(width);
      Bytes expected = random_bytes(size + 4 * width);
      const auto memory = with(expected);
      stream->submit(Fill{memory.get(), 3 * width, size, Bytes(pattern)});
      for (uint64_t at = 0; at < size; at += width) {
        std::memcpy(expected.data() + 3 * width + at, pattern.data(), width);
      }
      EXPECT_TRUE(same(contents(*stream, *memory), expected)) << width << ", " << size;
    }
  }
}

TEST_P(Transfers, HostMemoryIsReadWhenTheCopyRuns) {
  for (const size_t size : {100, 5'000'000}) {
    Bytes host(size);
    const Bytes late = random_bytes(size);
    const auto memory = device().allocate(size, MemoryKind::Device);
    std::function<void()> change = [&] { std::memcpy(host.data(), late.data(), size); };
    Gate gate;
    stream->submit(gate.command());
    stream->submit(call_of(change));
    stream->submit(upload(host, *memory));
    gate.open();
    EXPECT_TRUE(same(contents(*stream, *memory), late));
  }
}

TEST_P(Transfers, AnUploadSeesTheDownloadBeforeIt) {
  for (const size_t size : {100, 30'000'000}) {
    const Bytes original = random_bytes(size);
    const auto first = with(original);
    const auto second = with(Bytes(size));
    Bytes between(size);
    stream->submit(download(*first, between));
    stream->submit(upload(between, *second));
    EXPECT_TRUE(same(contents(*stream, *second), original));
  }
}

TEST_P(Transfers, AnAdoptedRangeIsUsedInPlace) {
  alignas(memory_alignment) std::array<std::byte, 16 + 1024> host{};
  const auto memory = device().adopt(std::span(host).subspan(16));
  ASSERT_EQ(memory != nullptr, device().info().shares_host_memory);
  if (!memory) return;
  const Bytes pattern = random_bytes(128);
  run(*stream, Fill{memory.get(), 0, memory->size(), pattern});
  for (size_t at = 16; at < host.size(); at += pattern.size()) {
    EXPECT_TRUE(std::equal(pattern.begin(), pattern.end(), &host[at])) << at;
  }
}

}  // namespace
}  // namespace plait::test
