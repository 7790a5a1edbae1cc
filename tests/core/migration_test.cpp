#include <random>

#include "core/core_test.hpp"

namespace plait::test {
namespace {

using testing::Each;

class MigrationTest : public CoreTest {
 protected:
  static std::span<int> mapped(Queue& queue, const BufferPtr& buffer, const core::Range& range,
                               Access access) {
    queue.map(buffer, range, access, {.blocking = true});
    return {reinterpret_cast<int*>(queue.map_address(*buffer) + range.offset),
            range.size / sizeof(int)};
  }

  StagedDevice& second_gpu = new_device(false);
  std::shared_ptr<Queue> on_second_gpu = Queue::create(second_gpu);
};

TEST_F(MigrationTest, AllocatesOnlyOnDevicesThatUseTheBuffer) {
  const BufferPtr buffer = new_buffer();
  EXPECT_EQ(gpu.bytes_allocated, 0);
  on_gpu->fill(buffer, whole, object_bytes(1));
  EXPECT_EQ(gpu.bytes_allocated, bytes);
  EXPECT_EQ(cpu.bytes_allocated, 0);
  EXPECT_EQ(gpu.bytes_uploaded, 0);
}

TEST_F(MigrationTest, MappingAPartOfALargeBufferPinsNothing) {
  const auto buffer = std::make_shared<Buffer>(20 << 20);
  const core::Range part{10 << 20, bytes};
  on_gpu->fill(buffer, part, object_bytes(1));
  const std::span<int> values = mapped(*on_gpu, buffer, part, Access::ReadWrite);
  EXPECT_THAT(values, Each(1));
  std::ranges::fill(values, 2);
  on_gpu->unmap(buffer, part, Access::ReadWrite);
  EXPECT_THAT(read(*on_gpu, std::make_shared<Buffer>(buffer, part)), Each(2));
  EXPECT_EQ(gpu.bytes_pinned, 0);
}

TEST_F(MigrationTest, ContentsFollowCommandsFromDeviceToDevice) {
  const BufferPtr buffer = new_buffer();
  Gate& gate = gpu.stall_next_command();
  EventPtr last = on_gpu->fill(buffer, whole, object_bytes(1), {.wants_event = true});
  last = append(*on_second_gpu, buffer, 2, {last.get()});
  last = append(*on_cpu, buffer, 3, {last.get()});
  last = append(*on_gpu, buffer, 4, {last.get()});
  gate.open();
  last->wait();
  EXPECT_THAT(read(*on_cpu, buffer), Each(1234));
}

TEST_F(MigrationTest, ReadersShareTheContentsAndAnOverwriteFetchesNothing) {
  const BufferPtr buffer = filled(*on_cpu, 7);
  for (int i = 0; i < 3; ++i) {
    EXPECT_THAT(read(*on_gpu, buffer), Each(7));
    EXPECT_THAT(read(*on_cpu, buffer), Each(7));
  }
  EXPECT_EQ(gpu.bytes_uploaded, bytes);
  on_second_gpu->fill(buffer, whole, object_bytes(8), {.blocking = true});
  EXPECT_EQ(second_gpu.bytes_uploaded, 0);
  EXPECT_THAT(read(*on_gpu, buffer), Each(8));
}

TEST_F(MigrationTest, AQueueWaitsForAnUploadThatAnotherHasBegun) {
  const BufferPtr buffer = filled(*on_cpu, 7);
  const auto other = Queue::create(gpu);
  Gate& gate = gpu.stall_next_command();
  on_gpu->migrate(std::array{buffer}, core::Destination::Device, Access::Read);
  const BufferPtr copy = new_buffer();
  const EventPtr copied = other->copy({buffer}, {copy}, {bytes, 1, 1}, {.wants_event = true});
  EXPECT_EQ(copied->state(), EventState::Submitted);
  gate.open();
  EXPECT_THAT(read(*other, copy), Each(7));
}

TEST_F(MigrationTest, TwoDevicesWriteTheHalvesOfOneBufferAtOnce) {
  const BufferPtr buffer = filled(*on_cpu, 1);
  append(*on_gpu, std::make_shared<Buffer>(buffer, core::Range{0, bytes / 2}), 2);
  append(*on_second_gpu, std::make_shared<Buffer>(buffer, core::Range{bytes / 2, bytes / 2}), 3);
  on_gpu->finish();
  on_second_gpu->finish();
  std::vector<int> expected(count / 2, 12);
  expected.resize(count, 13);
  EXPECT_EQ(read(*on_cpu, buffer), expected);
  EXPECT_EQ(gpu.bytes_uploaded, bytes / 2);
}

TEST_F(MigrationTest, ACopyWithGapsKeepsWhatLiesInThem) {
  const BufferPtr buffer = filled(*on_cpu, 1);
  std::array<int, 2> column{2, 3};
  on_gpu->copy({.host = reinterpret_cast<std::byte*>(column.data()), .row_pitch = 4},
               {.buffer = buffer, .row_pitch = 12}, {4, 2, 1}, {.blocking = true});
  std::vector<int> expected{2, 1, 1, 3};
  expected.resize(count, 1);
  EXPECT_EQ(read(*on_cpu, buffer), expected);
}

TEST_F(MigrationTest, MappingHostVisibleMemoryCopiesNothing) {
  const BufferPtr buffer = filled(*on_cpu, 1);
  cpu.commands = 0;
  std::ranges::fill(mapped(*on_cpu, buffer, whole, Access::ReadWrite), 2);
  on_cpu->unmap(buffer, whole, Access::ReadWrite);
  EXPECT_EQ(cpu.commands, 0);
  EXPECT_THAT(read(*on_cpu, buffer), Each(2));
}

TEST_F(MigrationTest, MappingHiddenMemoryMovesOnlyWhatTheAccessRequires) {
  constexpr core::Range part{16, 32};
  for (const Access access : {Access::Read, Access::ReadWrite, Access::Overwrite}) {
    const BufferPtr buffer = filled(*on_gpu, 1);
    gpu.bytes_uploaded = gpu.bytes_downloaded = 0;
    std::vector<int> expected(count, 1);
    const std::span<int> view = mapped(*on_gpu, buffer, part, access);
    if (access != Access::Overwrite) {
      EXPECT_EQ(std::ranges::count(view, 1), view.size());
    }
    if (access != Access::Read) {
      std::ranges::fill(view, 2);
      std::fill_n(&expected[4], 8, 2);
    }
    on_gpu->unmap(buffer, part, access, {.blocking = true});
    EXPECT_EQ(gpu.bytes_downloaded, access == Access::Overwrite ? 0 : part.size);
    EXPECT_EQ(gpu.bytes_uploaded, access == Access::Read ? 0 : part.size);
    EXPECT_EQ(read(*on_gpu, buffer), expected);
  }
}

TEST_F(MigrationTest, HostMemoryIsUsedInPlaceWhereItCanBeAndElseBroughtUpToDateByAMap) {
  std::vector<int> host(count, 1);
  const auto buffer = std::make_shared<Buffer>(std::as_writable_bytes(std::span(host)));
  append(*on_cpu, buffer, 2)->wait();
  EXPECT_THAT(host, Each(12));
  EXPECT_EQ(cpu.bytes_allocated, 0);
  append(*on_gpu, buffer, 3);
  EXPECT_EQ(mapped(*on_gpu, buffer, whole, Access::Read).data(), host.data());
  EXPECT_THAT(host, Each(123));
}

TEST_F(MigrationTest, RandomWritesOnAllDevicesAgreeWithAModel) {
  const std::array queues{on_gpu, on_second_gpu, on_cpu};
  const BufferPtr buffer = filled(*on_gpu, 0);
  std::vector<int> model(count, 0);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (int step = 1; step <= 1000; ++step) {
    Queue& queue = *queues[random() % queues.size()];
    const uint64_t first = random() % count;
    const uint64_t length = 1 + random() % (count - first);
    const core::Range range{first * sizeof(int), length * sizeof(int)};
    if (random() % 3 == 0) {
      const std::span<int> view = mapped(queue, buffer, range, Access::ReadWrite);
      ASSERT_TRUE(std::ranges::equal(view, std::span(model).subspan(first, length))) << step;
      std::ranges::fill(view, step);
      queue.unmap(buffer, range, Access::ReadWrite, {.blocking = true});
    } else {
      queue.fill(buffer, range, object_bytes(step), {.blocking = true});
    }
    std::fill_n(&model[first], length, step);
    if (step % 7 == 0) {
      ASSERT_EQ(read(*queues[random() % queues.size()], buffer), model) << step;
    }
  }
}

}  // namespace
}  // namespace plait::test
