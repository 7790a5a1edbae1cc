#include "ops/quantized_tensor.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "ops/codebooks.hpp"
#include "ops/panels.hpp"

namespace plait::test {
namespace {

using enum ops::Type;

constexpr std::array non_linear{-127, -104, -83, -65, -49, -35, -22, -10,
                                1,    13,   25,  38,  53,  69,  89,  113};

float e2m1(int code) {
  return std::array{0.F, .5F, 1.F, 1.5F, 2.F, 3.F, 4.F, 6.F}[code % 8] * (code < 8 ? 1 : -1);
}

// Fields of a block, counted from the lowest bit of a byte.
struct Fields {
  int operator()(int byte, int first, int count) const {
    uint32_t word = 0;
    std::memcpy(&word, block + byte + first / 8, (first % 8 + count + 7) / 8);
    return static_cast<int>(word >> first % 8) & ((1 << count) - 1);
  }
  float half(int byte) const { return decode(F16, (*this)(byte, 0, 16)); }

  const uint8_t* block;
};

// With made-up codebooks.
float decode_rare_element(ops::Type type, const uint8_t* block, int i) {
  const Fields bits{block};
  const int j = i / 32;
  const int g = i / 16;
  const int e = i / 8;
  const auto entry = [&](int index, int levels) {
    return (index * 31 + index / 7 * (i % 4 + 1) + i % (levels == 8 ? 4 : 8)) % levels;
  };
  const auto size = [&](int index) {
    return type == IQ3_S     ? 1 + 2 * entry(index, 8)
           : type == IQ3_XXS ? 4 + 8 * entry(index, 8)
                             : 8 + 17 * entry(index, 3);
  };
  const auto sign = [](int bit) { return bit != 0 ? -1 : 1; };
  const auto implied = [&](unsigned seven) {
    return sign(i % 8 < 7 ? seven >> i % 8 & 1 : std::popcount(seven) % 2);
  };
  const auto odd = [&](int factor) { return bits.half(0) * (2 * factor + 1); };
  const auto trit = [&](int byte, int digit) {
    return (block[byte] * static_cast<int>(std::pow(3, digit)) % 256 * 3 >> 8) - 1;
  };
  // clang-format off
  switch (type) {
    case Q1_0: return -bits.half(0) * sign(bits(2, i, 1));
    case Q2_0: return bits.half(0) * (bits(2, 2 * i, 2) - 1);
    case TQ1_0:
      return bits.half(52) * (i < 160 ? trit(i % 32, j) : i < 240 ? trit(32 + i % 16, g - 10)
                                                                  : trit(48 + i % 4, i % 16 / 4));
    case TQ2_0: return bits.half(64) * (bits(i / 128 * 32 + i % 32, j % 4 * 2, 2) - 1);
    case NVFP4: return decode(F8E4M3, block[g]) * e2m1(bits(4 + 8 * g + i % 8, e % 2 * 4, 4));
    case IQ2_XXS:
      return odd(bits(9 + 8 * j, 4, 4)) / 8 * size(block[2 + 8 * j + e % 4]) *
             implied(bits(6 + 8 * j, e % 4 * 7, 7));
    case IQ2_XS:
      return odd(bits(66, 4 * g, 4)) / 8 * size(bits(2 + 2 * e, 0, 9)) *
             implied(bits(2 + 2 * e, 9, 7));
    case IQ2_S:
      return odd(bits(74, 4 * g, 4)) / 8 * size(block[2 + e] + 256 * bits(66, 2 * e, 2)) *
             sign(bits(34, i, 1));
    case IQ3_XXS:
      return odd(bits(66 + 4 * j, 28, 4)) / 4 * size(block[2 + i / 4]) *
             implied(bits(66 + 4 * j, e % 4 * 7, 7));
    case IQ3_S:
      return odd(bits(106, 4 * j, 4)) * size(block[2 + i / 4] + 256 * bits(66, i / 4, 1)) *
             sign(bits(74, i, 1));
    case IQ1_S:
      return odd(bits(34 + 2 * j, 12, 3)) *
             (entry(block[2 + e] + 256 * bits(34 + 2 * j, e % 4 * 3, 3), 3) - 1 +
              0.125F * sign(bits(34 + 2 * j, 15, 1)));
    default:
      return decode(F16, bits(49, 4, 4) | bits(51, 4, 4) << 4 | bits(53, 4, 4) << 8 |
                         bits(55, 4, 4) << 12) *
             (2 * bits(48 + g / 4 * 2, g % 4 * 3, 3) + 1) *
             (entry(block[e] + 256 * bits(32, 4 * e, 3), 3) - 1 +
              0.125F * sign(bits(32, 4 * e + 3, 1)));
  }
  // clang-format on
}

float decode_element(ops::Type type, const uint8_t* block, int i) {
  if (type > IQ4_XS) return decode_rare_element(type, block, i);
  const Fields bits{block};
  const auto half = [&](int byte) { return bits.half(byte); };
  const auto nibble = [&](int start) { return bits(start + i % 16, i % 32 / 16 * 4, 4); };
  const auto five = [&](int start) {
    return nibble(start + 4) + 16 * bits(start + i / 8, i % 8, 1);
  };
  const auto two = [&](int start) {
    return bits(start + i / 128 * 32 + i % 32, i / 32 % 4 * 2, 2);
  };
  const int j = i / 32;
  const int g = i / 16;
  const auto six_bit_scaled = [&](int start, int high) {
    const int scale = j < 4 ? bits(4 + j, 0, 6) : bits(8 + j, 0, 4) + 16 * bits(j, 6, 2);
    const int minimum = j < 4 ? bits(8 + j, 0, 6) : bits(8 + j, 4, 4) + 16 * bits(4 + j, 6, 2);
    const int code = bits(start + i / 64 * 32 + i % 32, j % 2 * 4, 4) + 16 * high;
    return half(0) * scale * code - half(2) * minimum;
  };
  // clang-format off
  switch (type) {
    case Q4_0: return half(0) * (nibble(2) - 8);
    case Q4_1: return half(0) * nibble(4) + half(2);
    case Q5_0: return half(0) * (five(2) - 16);
    case Q5_1: return half(0) * five(4) + half(2);
    case Q8_0: return half(0) * static_cast<int8_t>(block[2 + i]);
    case IQ4_NL: return half(0) * non_linear[nibble(2)];
    case MXFP4: return std::ldexp(e2m1(nibble(1)), block[0] - 127);
    case Q2_K: return half(80) * bits(g, 0, 4) * two(16) - half(82) * bits(g, 4, 4);
    case Q3_K:
      return half(108) * (bits(96 + g % 8, g / 8 * 4, 4) + 16 * bits(104 + g % 4, g / 4 * 2, 2) - 32) *
             (two(32) + 4 * bits(i % 32, j, 1) - 4);
    case Q4_K: return six_bit_scaled(16, 0);
    case Q5_K: return six_bit_scaled(48, bits(16 + i % 32, j, 1));
    case Q6_K:
      return half(208) * static_cast<int8_t>(block[192 + g]) *
             (bits(i / 128 * 64 + i % 64, i / 64 % 2 * 4, 4) + 16 * two(128) - 32);
    default:
      return half(0) * (bits(4 + j / 2, j % 2 * 4, 4) + 16 * bits(2 + j / 4, j % 4 * 2, 2) - 32) *
             non_linear[nibble(8 + 16 * j)];
  }
  // clang-format on
}

// Where a block's halves are, and the size of each that keeps the values within about one.
std::vector<std::pair<int, double>> halves_of(ops::Type type) {
  // clang-format off
  static const std::map<ops::Type, std::vector<std::pair<int, double>>> halves{
      {Q4_0, {{0, 0.1}}}, {Q4_1, {{0, 0.06}, {2, 0.5}}}, {Q5_0, {{0, 0.06}}},
      {Q5_1, {{0, 0.03}, {2, 0.5}}}, {Q8_0, {{0, 0.008}}}, {IQ4_NL, {{0, 0.008}}}, {MXFP4, {}},
      {Q2_K, {{80, 0.02}, {82, 0.03}}}, {Q3_K, {{108, 0.008}}}, {Q4_K, {{0, 0.001}, {2, 0.008}}},
      {Q5_K, {{0, 0.0005}, {2, 0.008}}}, {Q6_K, {{208, 0.0003}}}, {IQ4_XS, {{0, 0.0003}}},
      {Q1_0, {{0, 1}}}, {Q2_0, {{0, 0.5}}}, {TQ1_0, {{52, 1}}}, {TQ2_0, {{64, 0.5}}}, {NVFP4, {}},
      {IQ2_XXS, {{0, 0.006}}}, {IQ2_XS, {{0, 0.006}}}, {IQ2_S, {{0, 0.006}}},
      {IQ3_XXS, {{0, 0.002}}}, {IQ3_S, {{0, 0.002}}}, {IQ1_S, {{0, 0.06}}}, {IQ1_M, {}}};
  // clang-format on
  return halves.at(type);
}

}  // namespace

const std::vector<ops::Type> quantized_types{
    Q4_0, Q4_1, Q5_0,  Q5_1,  Q8_0,  IQ4_NL,  MXFP4,  Q2_K,  Q3_K,    Q4_K,  Q5_K,  Q6_K, IQ4_XS,
    Q1_0, Q2_0, TQ1_0, TQ2_0, NVFP4, IQ2_XXS, IQ2_XS, IQ2_S, IQ3_XXS, IQ3_S, IQ1_S, IQ1_M};
const std::vector<ops::Type> encodable_types{Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, IQ4_NL};

std::vector<ops::Type> quantized_types_for(const Machine& machine) {
  if (machine.name == machine.device->info().backend) return quantized_types;
  return {Q5_1, IQ4_NL, Q2_K, IQ2_XS};
}

HostTensor random_tensor(Dice& dice, const ops::Tensor& tensor, std::optional<uint8_t> codes) {
  if (!is_quantized(tensor.type)) return dice.filled(tensor);
  learn_codebook(tensor.type, [&](const uint8_t* block, float* values) {
    for (int i = 0; i < 8; ++i) values[i] = decode_element(tensor.type, block, i);
  });
  HostTensor host(tensor);
  const auto halves = halves_of(tensor.type);
  for (int64_t start = 0; start < tensor.bytes(); start += block_bytes(tensor.type)) {
    uint8_t* block = &host.bytes[start];
    std::generate_n(block, block_bytes(tensor.type), [&] { return codes.value_or(dice.bits()); });
    if (tensor.type == MXFP4) block[0] = dice.between(122, 124);
    if (tensor.type == NVFP4) std::generate_n(block, 4, [&] { return dice.between(0, 35); });
    if (tensor.type == IQ1_M) block[55] = block[55] % 16 | 0x20;
    for (const auto& [byte, size] : halves) {
      const auto half = static_cast<_Float16>(size * dice.between(-1000, 1000) / 1000);
      std::memcpy(block + byte, &half, 2);
    }
  }
  return host;
}

ops::Tensor row_layout(Dice& dice, ops::Type type, const Shape& shape) {
  ops::Tensor tensor = dice.layout(type, Shape(shape.begin(), shape.end() - 1));
  const int64_t pitch = shape.back() + block_size(type) * dice.between(0, 1);
  for (ops::Dimension& it : tensor.dimensions) it.stride = it.stride * pitch;
  tensor.dimensions.push_back({shape.back(), 1});
  return tensor;
}

HostTensor in_panels(const HostTensor& rows) {
  HostTensor panels = rows;
  panels.bytes.resize(bytes_in_panels(rows.tensor));
  panels.tensor.is_in_panels = true;
  arrange_in_panels(rows.tensor, reinterpret_cast<const std::byte*>(rows.bytes.data()),
                    reinterpret_cast<std::byte*>(panels.bytes.data()));
  return panels;
}

Values::Values(const HostTensor& host) : shape(host.tensor.shape()) {
  const ops::Type type = host.tensor.type;
  for_each_position(shape, [&](const Shape& at) {
    if (!is_quantized(type)) return all.push_back(host.get(at));
    int64_t index = 0;
    for (size_t axis = 0; axis < 4; ++axis)
      index += at[axis] * host.tensor.dimensions[axis].stride.value;
    const int size = block_size(type);
    all.push_back(
        decode_element(type, &host.bytes[index / size * block_bytes(type)], index % size));
  });
}

testing::AssertionResult are_near(const HostTensor& actual, const std::vector<float>& expected,
                                  double tolerance) {
  const std::vector<float> found = Values(actual).all;
  const double squares =
      std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0);
  const double limit = tolerance * std::sqrt(squares / expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    if (std::abs(found[i] - expected[i]) <= limit) continue;
    return testing::AssertionFailure()
           << fmt::format("Element {} of {} is {}, not within {} of {}.", i,
                          describe(actual.tensor), found[i], limit, expected[i]);
  }
  if (std::all_of(actual.bytes.begin() + actual.tensor.bytes(), actual.bytes.end(),
                  [](uint8_t byte) { return byte == 0xff; })) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "Memory past the result was written.";
}

}  // namespace plait::test
