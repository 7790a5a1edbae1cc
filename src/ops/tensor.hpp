// The one description of a tensor, on which all operations work.
#pragma once

#include <span>
#include <vector>

#include <fmt/ranges.h>

#include "base/error.hpp"

namespace plait::ops {

// clang-format off
enum class Type {
  U4, U8, U16, U32, U64, I4, I8, I16, I32, I64, F8E4M3, F8E5M2, F16, F32, F64, BF16, C64, C128,
  // Quantized: the elements of a row lie in blocks with shared scales, as in GGUF files.
  Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, IQ4_NL, MXFP4, Q2_K, Q3_K, Q4_K, Q5_K, Q6_K, IQ4_XS,
  Q1_0, Q2_0, TQ1_0, TQ2_0, NVFP4,
  IQ2_XXS, IQ2_XS, IQ2_S, IQ3_XXS, IQ3_S, IQ1_S, IQ1_M,  // See codebooks.hpp.
};
// clang-format on

std::string_view name_of(Type type);  // As above, and as kernels spell it.
int bits_of(Type type);               // Rounded up, for a quantized type.
int block_size(Type type);            // In elements. One, unless the type is quantized.
int block_bytes(Type type);
inline bool is_quantized(Type type) {
  return type >= Type::Q4_0;
}
inline bool is_integer(Type type) {
  return type <= Type::I64;
}
inline bool is_unsigned(Type type) {
  return type <= Type::U64;
}
inline bool is_complex(Type type) {
  return type == Type::C64 || type == Type::C128;
}

// A size, stride or offset. One that varies is passed to kernels when they run, so that plans that
// differ only in it share their code. Others are compiled in.
struct Extent {
  constexpr Extent(int64_t value = 0, bool varies = false) : value(value), varies(varies) {}

  friend Extent operator*(Extent a, Extent b) { return {a.value * b.value, a.varies || b.varies}; }
  friend Extent operator/(Extent a, Extent b) { return {a.value / b.value, a.varies || b.varies}; }
  bool operator==(const Extent&) const = default;

  int64_t value;
  bool varies;
};

struct Dimension {
  Extent size = 1;
  Extent stride = 0;  // In elements, and not negative. Zero repeats one element.

  bool operator==(const Dimension&) const = default;
};

// Of two 4-bit elements in a byte, the first is the low half. A quantized tensor also counts in
// elements: its last dimension has whole blocks and a stride of one, and the other strides are
// whole blocks.
struct Tensor {
  Type type = Type::F32;
  std::vector<Dimension> dimensions;  // Outermost first.
  unsigned buffer = 0;                // Which of those that a plan runs on.
  Extent offset = 0;                  // In bytes.
  bool is_in_panels = false;          // See panels.hpp.

  // With no gaps, and the last dimension's elements adjacent.
  static Tensor packed(Type type, std::span<const Extent> shape);
  static Tensor packed(Type type, std::initializer_list<Extent> shape) {
    return packed(type, std::span(shape));
  }

  size_t rank() const { return dimensions.size(); }
  std::vector<int64_t> shape() const;
  // From the first element to just past the last.
  int64_t span() const;
  int64_t bytes() const;
  // In a dimension of one element, the stride does not count.
  bool has_strides_of(const Tensor& other) const;

  // As a stack of matrices, of which the dimensions before the last two count the planes.
  Extent planes() const;
  Dimension rows() const { return dimensions[rank() - 2]; }
  Dimension columns() const { return dimensions.back(); }
  Tensor transposed() const;
  // With each run of the last dimension as a matrix of one row.
  Tensor as_rows() const;
  // The memory of a quantized tensor, as U8.
  Tensor as_bytes() const;

  bool operator==(const Tensor&) const = default;
};

// Orders the dimensions of tensors of one shape as the first lies in memory, drops those of one
// element, and joins neighbours where all tensors allow. One dimension always remains.
void simplify_together(const std::vector<Tensor*>& tensors);

// Of two tensors in one buffer. It knows apart the blocks of a larger array, and errs toward true.
bool may_overlap(const Tensor& a, const Tensor& b);

// Tensors or attributes that do not suit an operation.
class Misfit : public Error {
 public:
  enum class Aspect { Rank, Shape, Type, Layout, Attribute };

  Misfit(Aspect aspect, const std::string& message)
      : Error(ErrorKind::InvalidArgument, message), aspect_(aspect) {}

  Aspect aspect() const { return aspect_; }

 private:
  Aspect aspect_;
};

template <typename... Args>
void expect(bool condition, Misfit::Aspect aspect, fmt::format_string<const Args&...> format,
            const Args&... args) {
  if (!condition) throw Misfit(aspect, fmt::format(format, args...));
}

void expect_same_shape(const Tensor& a, std::string_view a_name, const Tensor& b,
                       std::string_view b_name);
void expect_not_complex(const Tensor& tensor, std::string_view name);
// Neither complex nor quantized.
void expect_plain(const Tensor& tensor, std::string_view name);
// As `expect_whole_blocks`, and that values can be rounded to its type.
void expect_encodable(const Tensor& tensor, std::string_view name);
// That a tensor which is quantized lies as such tensors must, and can be decoded.
void expect_whole_blocks(const Tensor& tensor, std::string_view name);

}  // namespace plait::ops
