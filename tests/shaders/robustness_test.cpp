// Accesses out of range. The runner fails a test whose shader writes beside a buffer.
#include "shaders/shader_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;

class Robustness : public ShaderTest {
 protected:
  const Words in = tabulate(100, [](uint32_t at) { return at + 1; });

  uint32_t read(uint32_t index) const { return index < in.size() ? in[index] : 0; }
};

TEST_P(Robustness, AGridLargerThanItsBuffersHarmsNothing) {
  for (const uint32_t local_size : {1, 64}) {
    specialize(0, local_size);
    Words out(131, 7);
    run(R"(layout(local_size_x_id = 0) in; BUFFER(0, uint, a); BUFFER(1, uint, b);
           void main() { b[ID] = a[ID] + a[ID - 3]; })",
        300, {in, out});
    EXPECT_EQ(out, tabulate(131, [&](uint32_t at) { return read(at) + read(at - 3); }));
  }
}

TEST_P(Robustness, WildIndicesReadZeroAndWriteNothing) {
  const Words indices{0, 99, 100, 0x40000000, 0x7FFFFFFF, 0x80000001, 0xFFFFFFFF, 5};
  Words data = in;
  Words out(indices.size());
  run(R"(layout(local_size_x = 8) in; BUFFER(0, int, at); BUFFER(1, uint, a); BUFFER(2, uint, o);
         void main() { o[ID] = a[at[ID]]; a[at[ID]] = 1000; o[ID] += atomicAdd(a[at[ID]], 1); })",
      1, {indices, data, out});
  EXPECT_THAT(out, ElementsAre(1001, 1100, 0, 0, 0, 0, 0, 1006));
  Words expected = in;
  expected[0] = expected[5] = expected[99] = 1001;
  EXPECT_EQ(data, expected);
}

TEST_P(Robustness, AVectorThatStraddlesTheEndCountsAsOutside) {
  Words data{1, 2, 3, 4, 5, 6};
  run("BUFFER(0, uvec4, v); void main() { v[0] += v[1] + 10; v[1] = uvec4(9); }", 1, {data});
  EXPECT_THAT(data, ElementsAre(11, 12, 13, 14, 5, 6));
}

TEST_P(Robustness, NestedIndicesCannotWrapBackInside) {
  Words out(3);
  run(R"(struct Row { uint cells[4]; }; BUFFER(0, Row, rows); BUFFER(1, uint, o);
         layout(push_constant) uniform Push { uint huge, one; };
         void main() {
           o[0] = rows[huge].cells[one]; o[1] = rows[one].cells[huge]; o[2] = rows[one].cells[one];
         })",
      1, {in, out, 0x40000000U, 1U});
  EXPECT_THAT(out, ElementsAre(0, 0, 6));
}

TEST_P(Robustness, ABlockLargerThanItsBufferEndsInZeros) {
  Words out(2, 7);
  run(R"(layout(binding = 0) uniform In { uint near; layout(offset = 4096) uint far; };
         BUFFER(1, uint, o);
         void main() { o[0] = near; o[1] = far; })",
      1, {in, out});
  EXPECT_THAT(out, ElementsAre(1, 0));
}

// Some work-items stay inside, and others enter, leave or wrap around in the middle of a loop.
TEST_P(Robustness, LoopsMayRunOffEitherEnd) {
  const std::string source = R"(
      layout(local_size_x = 32) in; BUFFER(0, uint, a); BUFFER(1, uint, o);
      layout(push_constant) uniform Push { uint start, step, count; };
      void main() {
        uint sum = 0;
        for (uint i = 0; i < count; ++i) sum = sum * 3 + a[start + ID + i * step];
        for (uint i = 0; i < count; ++i) {
          for (uint j = ID % 3; j < count; j += 2) sum = sum * 3 + a[ID + i * step + j];
        }
        for (int i = int(count); i > 0; --i) sum = sum * 3 + a[int(start + ID) + i - 5];
        o[ID] = sum;
      })";
  using Case = std::array<uint32_t, 3>;
  for (const auto [start, step, count] :
       {Case{0, 3, 9}, Case{-20U, 7, 12}, Case{40, -6U, 10}, Case{0, 0x40000000, 5}}) {
    Words out(96);
    run(source, 3, {in, out, start, step, count});
    EXPECT_EQ(out, tabulate(96,
                            [&](uint32_t id) {
                              uint32_t sum = 0;
                              for (uint32_t i = 0; i < count; ++i)
                                sum = sum * 3 + read(start + id + i * step);
                              for (uint32_t i = 0; i < count; ++i) {
                                for (uint32_t j = id % 3; j < count; j += 2)
                                  sum = sum * 3 + read(id + i * step + j);
                              }
                              for (uint32_t i = count; i > 0; --i)
                                sum = sum * 3 + read(start + id + i - 5);
                              return sum;
                            }))
        << "step " << step;
  }
}

// Only the last work-item's last turn is outside, and the loop's bound comes from a buffer.
TEST_P(Robustness, ALoopThatEndsOnePastTheEndReadsZeroThere) {
  Words out(32);
  run(R"(layout(local_size_x = 32) in; BUFFER(0, uint, a); BUFFER(1, uint, count); BUFFER(2, uint, o);
         void main() { for (uint i = 0; i < count[0]; ++i) o[ID] += a[ID + i]; })",
      1, {in, Words{70}, out});
  EXPECT_EQ(out, tabulate(32, [](uint32_t id) { return 70 * id + 2485 - (id == 31 ? 101 : 0); }));
}

TEST_P(Robustness, ALoopStopsWritingAtTheEnd) {
  Words out(150);
  run(R"(layout(local_size_x = 16) in; BUFFER(0, uint, o);
         layout(push_constant) uniform Push { uint count; };
         void main() { for (uint i = ID; i < count; i += 32) o[i] = i; })",
      2, {out, 400U});
  EXPECT_EQ(out, tabulate(150, [](uint32_t at) { return at; }));
}

TEST_P(Robustness, SharedPrivateAndConstantIndicesAreClamped) {
  Words out(4);
  run(R"(BUFFER(0, uint, o); layout(push_constant) uniform Push { uint wild; uint list[2]; };
         shared uint common_list[8]; const uint table[3] = {4, 5, 6};
         void main() {
           uint own[100];
           own[wild] = 1; common_list[wild] = 2;
           o[0] = own[99]; o[1] = common_list[7]; o[2] = table[wild]; o[3] = list[wild];
         })",
      1, {out, 0x7654321U, 8U, 9U});
  EXPECT_THAT(out, ElementsAre(1, 2, 6, 9));
}

TEST_P(Robustness, UndefinedArithmeticDoesNotTrap) {
  Ints out(40);
  run(R"(BUFFER(0, int, a); BUFFER(1, int, o);
         void main() {
           const int wild = a[0] / a[1] + a[0] / a[2] + a[0] % a[2] + (1 << a[0]) + int(1.0 / a[1]);
           o[ID] = a[wild | 64] + 1;
         })",
      40, {Ints{INT32_MIN, 0, -1}, out});
  EXPECT_THAT(out, testing::Each(1));
}

PLAIT_ON_EVERY_DEVICE(Robustness);

}  // namespace
}  // namespace plait::test
