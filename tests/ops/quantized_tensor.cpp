#include "ops/quantized_tensor.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "ops/panels.hpp"

namespace plait::test {
namespace {

using enum ops::Type;

constexpr std::array non_linear{-127, -104, -83, -65, -49, -35, -22, -10,
                                1,    13,   25,  38,  53,  69,  89,  113};
constexpr std::array e2m1{0.F, .5F, 1.F, 1.5F, 2.F, 3.F, 4.F, 6.F};

float decode_element(ops::Type type, const uint8_t* block, int i) {
  const auto bits = [&](int byte, int first, int count) {
    return block[byte] >> first & ((1 << count) - 1);
  };
  const auto half = [&](int byte) {
    _Float16 value = 0;
    std::memcpy(&value, block + byte, 2);
    return static_cast<float>(value);
  };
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
    case MXFP4: return std::ldexp(e2m1[nibble(1) % 8], block[0] - 127) * (nibble(1) < 8 ? 1 : -1);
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
  static const std::map<ops::Type, std::vector<std::pair<int, double>>> halves{
      {Q4_0, {{0, 0.1}}},
      {Q4_1, {{0, 0.06}, {2, 0.5}}},
      {Q5_0, {{0, 0.06}}},
      {Q5_1, {{0, 0.03}, {2, 0.5}}},
      {Q8_0, {{0, 0.008}}},
      {IQ4_NL, {{0, 0.008}}},
      {MXFP4, {}},
      {Q2_K, {{80, 0.02}, {82, 0.03}}},
      {Q3_K, {{108, 0.008}}},
      {Q4_K, {{0, 0.001}, {2, 0.008}}},
      {Q5_K, {{0, 0.0005}, {2, 0.008}}},
      {Q6_K, {{208, 0.0003}}},
      {IQ4_XS, {{0, 0.0003}}}};
  return halves.at(type);
}

}  // namespace

const std::vector<ops::Type> quantized_types{Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, IQ4_NL, MXFP4,
                                             Q2_K, Q3_K, Q4_K, Q5_K, Q6_K, IQ4_XS};
const std::vector<ops::Type> encodable_types{Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, IQ4_NL};

HostTensor random_tensor(Dice& dice, const ops::Tensor& tensor) {
  if (!is_quantized(tensor.type)) return dice.filled(tensor);
  HostTensor host(tensor);
  const auto halves = halves_of(tensor.type);
  for (int64_t start = 0; start < tensor.bytes(); start += block_bytes(tensor.type)) {
    uint8_t* block = &host.bytes[start];
    std::generate_n(block, block_bytes(tensor.type), [&] { return dice.bits(); });
    if (tensor.type == MXFP4) block[0] = dice.between(122, 124);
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
