#include <bit>
#include <random>

#include <gtest/gtest.h>

#include "device/print_record.hpp"

namespace plait::test {
namespace {

using print_record::Argument;
using print_record::Kind;

// A faulty kernel can write anything to the buffer.
TEST(PrintBuffer, DamagedRecordsPrintLittleAndHarmNothing) {
  const Module module{.print_strings = {"<%s %*d>", "text"}};
  const auto pointer = std::bit_cast<uint64_t>(Argument{Kind::Pointer, 2});
  const auto integer = std::bit_cast<uint64_t>(Argument{Kind::Integer, 1});
  const std::vector<uint64_t> good{11,      11, pointer, 0, 0, pointer, 0, (uint64_t{1} << 32) + 1,
                                   integer, 3,  integer, 42};
  EXPECT_EQ(format_print_buffer(module, std::as_bytes(std::span(good))), "<ext  42>");

  std::mt19937_64 random(1);
  for (size_t trial = 0; trial < 2000; ++trial) {
    std::vector<uint64_t> bad = good;
    bad[trial % bad.size()] = random() >> (random() % 64);
    EXPECT_LT(format_print_buffer(module, std::as_bytes(std::span(bad))).size(), 1U << 17);
  }
}

}  // namespace
}  // namespace plait::test
