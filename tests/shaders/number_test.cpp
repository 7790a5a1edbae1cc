// Integers of each width, bits, conversions and packing.
#include <bit>

#include "shaders/shader_test.hpp"

namespace plait::test {
namespace {

struct Formula {
  const char* glsl;
  int64_t (*host)(uint32_t u, int32_t s);
};

#define FORMULA(glsl, host) \
  {glsl, []([[maybe_unused]] uint32_t u, [[maybe_unused]] int32_t s) -> int64_t { return host; }}

int64_t sum_of_squared_bytes(uint32_t word) {
  int64_t sum = 0;
  for (const int8_t byte : std::bit_cast<std::array<int8_t, 4>>(word)) sum += int64_t{byte} * byte;
  return sum;
}

// `u` and `s` have the same bits.
const std::vector<Formula> integers{
    FORMULA("u / 7 + u % (u / 9 + 1)", u / 7 + u % (u / 9 + 1)),
    FORMULA("s / 7", s / 7),
    FORMULA("s % 7", (s % 7 + 7) % 7),
    FORMULA("(s >> 3) ^ int(u >> 5) ^ ~(s << 2)", (s >> 3) ^ int32_t(u >> 5) ^ ~(s << 2)),
    FORMULA("abs(s / 2) + sign(s)", std::abs(s / 2) + (s > 0) - (s < 0)),
    FORMULA("clamp(s, -5, 9) + int(clamp(u, 2u, 9u))",
            std::clamp(s, -5, 9) + int64_t{std::clamp(u, 2U, 9U)}),
    FORMULA("min(s, 3) / 2 + max(s, 4) / 2", std::min(s, 3) / 2 + std::max(s, 4) / 2),
    FORMULA("min(u, 3u) ^ max(u, 4u)", std::min(u, 3U) ^ std::max(u, 4U)),
    FORMULA("bitCount(u)", std::popcount(u)),
    FORMULA("findLSB(u)", u == 0 ? -1 : std::countr_zero(u)),
    FORMULA("findMSB(u)", 31 - std::countl_zero(u)),
    FORMULA("findMSB(s)", 31 - std::countl_zero(s < 0 ? ~u : u)),
    FORMULA("findMSB(bitfieldReverse(u))", 31 - std::countr_zero(u)),
    FORMULA("bitfieldExtract(s, 4, 8)", int8_t(u >> 4)),
    FORMULA("bitfieldExtract(u, 0, 32) - bitfieldExtract(u, 3, 0)", u),
    FORMULA("bitfieldInsert(u, 0x1Au, 8, 4)", (u & ~0xF00U) | 0xA00),
    FORMULA("(low = uaddCarry(u, u, high), pack64(uvec2(low, high)))", int64_t{u} * 2),
    FORMULA("(low = usubBorrow(5u, u, high), low + high)", 5 - u + (u > 5 ? 1 : 0)),
    FORMULA("(umulExtended(u, u, high, low), high)", uint64_t{u} * u >> 32),
    FORMULA("(imulExtended(s, -9, top, bottom), top)", int64_t{s} * -9 >> 32),
    FORMULA("any(lessThan(ivec2(s, 1), ivec2(0))) != all(bvec2(u & 1, u & 2))",
            (s < 0) != (u % 4 == 3)),
    FORMULA("dot_bytes(s, s, 0)", sum_of_squared_bytes(u))};

const std::vector<Formula> widths{
    FORMULA("int8_t(s) * int8_t(3) >> 1", int8_t(u * 3) >> 1),
    FORMULA("uint8_t(u) / uint8_t(3)", uint8_t(u) / 3),
    FORMULA("int16_t(s) / int16_t(u % 9 + 1)", int16_t(s) / int16_t(u % 9 + 1)),
    FORMULA("uint16_t(u) + uint16_t(60000)", uint16_t(u + 60000)),
    FORMULA("int64_t(s) * 3000000001l / 7", s * 3000000001L / 7),
    FORMULA("(uint64_t(u) << 31) % 1000000007ul", (uint64_t{u} << 31) % 1000000007),
    FORMULA("pack32(unpack8(u).wzyx)", __builtin_bswap32(u)),
    FORMULA("float(s >> 2)", int64_t(float(s >> 2))),
    FORMULA("uint(double(u) * 0.75)", uint32_t(u * 0.75)),
    FORMULA("float16_t(s % 1024) * 0.5hf", (s & 1023) / 2),
    FORMULA("floatBitsToUint(float(u))", std::bit_cast<uint32_t>(float(u))),
    FORMULA("unpackDouble2x32(double(s)).y", std::bit_cast<uint64_t>(double(s)) >> 32),
    FORMULA("packDouble2x32(uvec2(u, 0x43300000)) - 4503599627370496.0lf", u),
    FORMULA("packHalf2x16(vec2(1, u % 2 * -2.0))", u % 2 == 0 ? 0x80003C00 : 0xC0003C00),
    FORMULA("unpackHalf2x16(u & 0x3FFFFFF | 0x64000000).y", 1024 + (u >> 16 & 1023)),
    FORMULA("packUnorm4x8(vec4(-1, 2, 0.2, u % 2))", 0x0033FF00U + u % 2 * 0xFF000000),
    FORMULA("packSnorm4x8(vec4(-2, 2, 0, u % 2))", 0x00007F81 + u % 2 * 0x7F000000),
    FORMULA("packUnorm2x16(unpackUnorm2x16(u))", u),
    FORMULA("packSnorm2x16(unpackSnorm2x16(u | 0x10001))", u | 0x10001),
    FORMULA("round(unpackUnorm4x8(u).y * 255)", u >> 8 & 255),
    FORMULA("round(unpackSnorm4x8(u).w * 127)", std::max(s >> 24, -127))};

class Numbers : public ShaderTest {
 protected:
  void check(const std::vector<Formula>& formulas) {
    Words in = tabulate(20, [](uint32_t at) { return at * 0x9E3779B9; });
    in.insert(in.end(), {1, 3, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF});
    std::string source = fmt::format(R"(
        BUFFER(0, uint, a); BUFFER(1, int64_t, o);
        spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019],
                          id = 4450) int dot_bytes(int a, int b, spirv_literal int format);
        void main() {{
          const uint u = a[ID]; const int s = int(u);
          uint low, high, at = ID * {}; int bottom, top;)",
                                     formulas.size());
    for (const Formula& it : formulas) source += fmt::format("o[at++] = int64_t({});\n", it.glsl);
    std::vector<int64_t> out(in.size() * formulas.size());
    run(source + "}", in.size(), {in, out});
    for (size_t at = 0; at < out.size(); ++at) {
      const Formula& formula = formulas[at % formulas.size()];
      const uint32_t u = in[at / formulas.size()];
      ASSERT_EQ(out[at], formula.host(u, static_cast<int32_t>(u))) << formula.glsl << " of " << u;
    }
  }
};

TEST_P(Numbers, Integers) {
  check(integers);
}

TEST_P(Numbers, WidthsAndPacking) {
  check(widths);
}

TEST_P(Numbers, NarrowTypesAreStoredOneByOne) {
  std::vector<int8_t> bytes = tabulate(37, [](uint32_t at) { return static_cast<int8_t>(at * 7); });
  std::vector<uint16_t> halves(37, 0x3E00);
  run(R"(BUFFER(0, int8_t, b); BUFFER(1, float16_t, h);
         void main() { if (ID % 3 != 0) { b[ID] >>= 1; h[ID] *= 2.0hf; } })",
      64, {bytes, halves});
  EXPECT_EQ(bytes, tabulate(37, [](uint32_t at) -> int8_t {
              return static_cast<int8_t>(at * 7) >> (at % 3 != 0 ? 1 : 0);
            }));
  EXPECT_EQ(halves,
            tabulate(37, [](uint32_t at) -> uint16_t { return at % 3 != 0 ? 0x4200 : 0x3E00; }));
}

// glslang 12 emits a conversion here that the validator refuses and drivers take.
TEST_P(Numbers, AHalfConvertsToItself) {
  std::vector<uint16_t> halves{0x3E00, 0};
  run(R"(#extension GL_EXT_shader_explicit_arithmetic_types : disable
         #extension GL_EXT_shader_16bit_storage : require
         BUFFER(0, float16_t, h); void main() { h[1] = float16_t(h[0]); })",
      1, {halves});
  EXPECT_EQ(halves[1], 0x3E00);
}

TEST_P(Numbers, PairsOfHalvesAreMultipliedAndSummedInFloat) {
  Floats data{300, -3, 400, 0.5F, 0.25F};
  run(R"(#extension GL_EXT_spirv_intrinsics : require
         spirv_instruction(extensions = ["SPV_VALVE_mixed_float_dot_product"],
                           capabilities = [6912], id = 6916)
         float dot2(f16vec2 a, f16vec2 b, float sum);
         BUFFER(0, float, f);
         void main() { f[0] = dot2(f16vec2(f[0], f[1]), f16vec2(f[2], f[3]), f[4]); })",
      1, {data});
  EXPECT_EQ(data[0], 119998.75F);
}

TEST_P(Numbers, ClocksAdvanceInBothForms) {
  std::vector<uint32_t> rises(3);
  run(R"(#extension GL_EXT_shader_realtime_clock : require
         #extension GL_ARB_shader_clock : require
         BUFFER(0, uint, rises);
         void main() {
           uint64_t cycles = clockARB(), start = clockRealtimeEXT(), now = start;
           for (int i = 0; i < 1 << 24 && now < start + 10000; ++i)
             now = packUint2x32(clockRealtime2x32EXT());
           rises[0] = uint(now >= start + 10000);
           rises[1] = uint(now <= clockRealtimeEXT());
           rises[2] = uint(cycles < packUint2x32(clock2x32ARB()));
         })",
      1, {rises});
  EXPECT_EQ(rises, std::vector<uint32_t>(3, 1));
}

TEST_P(Numbers, PreciseProductsAreNotFused) {
  Floats data{1 + 0x1p-12F, 1 + 0x1p-11F};
  run("BUFFER(0, float, f); void main() { precise float r = f[0] * f[0] - f[1]; f[0] = r; }", 1,
      {data});
  EXPECT_EQ(data[0], 0);
}

PLAIT_ON_EVERY_DEVICE(Numbers);

}  // namespace
}  // namespace plait::test
