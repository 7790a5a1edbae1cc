// Launches that come in quick succession, which a GPU's stream gathers into graphs.

#include <numeric>

#include "device/workbench.hpp"

namespace plait::test {
namespace {

class Bursts : public DeviceTest {
 protected:
  static constexpr uint32_t items = 2048;

  std::unique_ptr<Stream> stream = device().make_stream();
  std::vector<uint32_t> expected = std::vector<uint32_t>(2 * items, 1);
  std::unique_ptr<Memory> data =
      device().allocate(sizeof(uint32_t) * 2 * items, MemoryKind::Device);
};

// Each launch reads what other groups of the one before wrote, so none may start too early.
TEST_P(Bursts, KeepTheirOrderAndTheirArguments) {
  SimpleKernel kernel(device(), R"(
      const uint size = get_global_size(0), i = get_global_id(0), from = value % 2 * size;
      data[size - from + i] = data[from + (i + 777) % size] * 3 + value;)");
  stream->submit(upload(expected, *data));
  uint32_t value = 0;
  for (const int length : {1, 3, 40, 700}) {
    for (int round = 0; round < 6; ++round) {
      const uint32_t first = value;
      for (int step = 0; step < length; ++step) {
        stream->submit(kernel.on(*data, value++, make_line(items, round % 3 == 2 ? 16 : 128)));
      }
      const std::vector<uint32_t> actual = contents<uint32_t>(*stream, *data);
      for (uint32_t done = first; done < value; ++done) {
        const uint32_t from = done % 2 * items;
        for (uint32_t i = 0; i < items; ++i) {
          expected[items - from + i] = expected[from + (i + 777) % items] * 3 + done;
        }
      }
      ASSERT_EQ(actual, expected) << length << " launches, round " << round;
    }
  }
}

TEST_P(Bursts, CarrySmallTransfersOfAnyAlignment) {
  SimpleKernel kernel(device(), "data[get_global_id(0)] += value;");
  std::vector<uint32_t> actual(expected.size());
  for (uint32_t round = 0; round < 300; ++round) {
    std::iota(expected.begin(), expected.end(), round);
    const uint64_t skipped = std::array{16, 4, 1}[round % 3];
    Copy part = download(*data, actual);
    part.extent[0] -= part.from.offset = part.to.offset = skipped;
    stream->submit(upload(expected, *data));
    stream->submit(Fill{data.get(), 20, 8, object_bytes(round)});
    stream->submit(kernel.on(*data, round, make_line(2 * items, 128)));
    run(*stream, part);
    expected[5] = expected[6] = round;
    for (uint32_t& it : expected) it += round;
    ASSERT_TRUE(std::ranges::equal(std::as_bytes(std::span(actual)).subspan(skipped),
                                   std::as_bytes(std::span(expected)).subspan(skipped)))
        << "round " << round;
  }
}

PLAIT_ON_EVERY_DEVICE(Bursts);

}  // namespace
}  // namespace plait::test
