#include "ops/host_tensor.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "base/bytes.hpp"

namespace plait::test {
namespace {

using enum ops::Type;

constexpr size_t margin_bytes = 256;

struct Format {
  explicit Format(ops::Type type)
      : width(bits_of(type)),
        mantissa(type == F64      ? 52
                 : type == F32    ? 23
                 : type == F16    ? 10
                 : type == BF16   ? 7
                 : type == F8E4M3 ? 3
                                  : 2),
        bias((1 << (width - mantissa - 2)) - 1),
        sign(uint64_t{1} << (width - 1)),
        has_infinity(type != F8E4M3),
        first_special(has_infinity ? sign - (uint64_t{1} << mantissa) : sign - 1) {}

  int width;
  int mantissa;
  int bias;
  uint64_t sign;
  bool has_infinity;
  uint64_t first_special;
};

int64_t index_of(const ops::Tensor& tensor, const Shape& position) {
  int64_t index = 0;
  const ops::Dimension* dimension = tensor.dimensions.data();
  for (const int64_t coordinate : position) index += coordinate * dimension++->stride.value;
  return index;
}

}  // namespace

const std::vector<ops::Type> real_types{F8E4M3, F8E5M2, F16, BF16, F32, F64};
const std::vector<ops::Type> plain_types{U4,  U8,  U16,    U32,    U64, I4,   I8,  I16,
                                         I32, I64, F8E4M3, F8E5M2, F16, BF16, F32, F64};

Exact decode(ops::Type type, uint64_t bits) {
  const int width = bits_of(type);
  if (is_integer(type)) {
    return !is_unsigned(type) && bits >> (width - 1) != 0 ? bits - ldexpl(1, width) : bits;
  }
  const Format format(type);
  const uint64_t code = bits & ~format.sign;
  const int exponent = std::max<int>(code >> format.mantissa, 1);
  Exact size = ldexpl(code - (static_cast<uint64_t>(exponent - 1) << format.mantissa),
                      exponent - format.bias - format.mantissa);
  if (code >= format.first_special) {
    size = format.has_infinity && code == format.first_special ? INFINITY : NAN;
  }
  return bits != code ? -size : size;
}

uint64_t encode(ops::Type type, Exact value) {
  const int width = bits_of(type);
  if (is_integer(type)) {
    const Exact end = ldexpl(1, is_unsigned(type) ? width : width - 1);
    const Exact whole =
        std::isnan(value) ? 0 : std::clamp(rintl(value), is_unsigned(type) ? 0 : -end, end - 1);
    return static_cast<uint64_t>(whole < 0 ? whole + 2 * end : whole);
  }
  const Format format(type);
  const uint64_t sign = std::signbit(value) ? format.sign : 0;
  if (std::isnan(value)) return format.sign - 1;
  if (std::isinf(value)) return sign | format.first_special;
  const int exponent = std::clamp(ilogbl(value), 1 - format.bias, format.bias + 2);
  const Exact code = rintl(ldexpl(fabsl(value), format.mantissa - exponent)) +
                     ldexpl(exponent + format.bias - 1, format.mantissa);
  return sign |
         static_cast<uint64_t>(std::min<Exact>(code, format.first_special - !format.has_infinity));
}

void for_each_position(const Shape& shape, const std::function<void(const Shape&)>& visit) {
  Shape position(shape.size());
  for (size_t axis = shape.size(); axis > 0;) {
    visit(position);
    for (axis = shape.size(); axis > 0 && ++position[axis - 1] == shape[axis - 1]; --axis) {
      position[axis - 1] = 0;
    }
  }
}

HostTensor::HostTensor(ops::Tensor description)
    : tensor(std::move(description)), bytes(tensor.bytes() + margin_bytes, 0xff) {}

HostTensor::HostTensor(ops::Type type, const Shape& shape)
    : HostTensor(ops::Tensor::packed(type, std::vector<ops::Extent>(shape.begin(), shape.end()))) {}

uint64_t HostTensor::bits(const Shape& position) const {
  const int64_t index = index_of(tensor, position);
  const int size = bits_of(tensor.type) / 8;
  if (size == 0) return bytes[index / 2] >> (index % 2 * 4) & 15;
  uint64_t value = 0;
  std::memcpy(&value, &bytes[index * size], size);
  return value;
}

void HostTensor::set_bits(const Shape& position, uint64_t value) {
  const int64_t index = index_of(tensor, position);
  const int size = bits_of(tensor.type) / 8;
  if (size == 0) bytes[index / 2] ^= ((bits(position) ^ value) & 15) << (index % 2 * 4);
  std::memcpy(&bytes[index * size], &value, size);
}

testing::AssertionResult are_same(const HostTensor& actual, HostTensor expected) {
  if (actual.bytes == expected.bytes) return testing::AssertionSuccess();
  std::string first_difference;
  for_each_position(actual.tensor.shape(), [&](const Shape& at) {
    if (!first_difference.empty() || actual.bits(at) == expected.bits(at)) return;
    if (std::isnan(actual.get(at)) && std::isnan(expected.get(at)))
      return expected.set_bits(at, actual.bits(at));
    first_difference = fmt::format("At {} it is {}, not {}.", at, actual.get(at), expected.get(at));
  });
  if (actual.bytes == expected.bytes) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << (first_difference.empty() ? "A gap was written." : first_difference);
}

ops::Tensor Dice::layout(ops::Type type, const Shape& shape) {
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (!chance(3)) std::shuffle(order.begin(), order.end(), engine_);
  const int64_t multiple = one_of<int64_t>({1, 1, 3, 16});
  const bool varies = chance(4);
  ops::Tensor tensor{type, std::vector<ops::Dimension>(shape.size())};
  int64_t stride = 1;
  for (const size_t axis : order) {
    tensor.dimensions[axis] = {{shape[axis], varies}, {stride, varies}};
    stride = round_up(stride * shape[axis], multiple);
  }
  return tensor;
}

HostTensor Dice::filled(const ops::Tensor& tensor) {
  HostTensor host(tensor);
  for_each_position(tensor.shape(), [&](const Shape& at) {
    if (is_integer(tensor.type)) return host.set_bits(at, bits() % 256);
    host.set(at, between(-1'000'000, 1'000'000) / Exact{1'000'000});
  });
  return host;
}

std::string describe(const ops::Tensor& tensor) {
  std::string text(name_of(tensor.type));
  for (const auto& [size, stride] : tensor.dimensions) {
    text += fmt::format(" {}{}/{}", size.varies ? "~" : "", size.value, stride.value);
  }
  return text;
}

}  // namespace plait::test
