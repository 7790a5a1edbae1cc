// Loads and stores vectors of a tensor's elements.
//
// A kernel sees each tensor as a stack of matrices. Its generated type derives from `Elements` and
// adds `plane_start(plane)`, `row_stride` and `column_stride`, all in elements.
#pragma once

#include "block_access.hpp"
#include "block_encoding.hpp"

// Each run of adjacent elements starts at a multiple of `Alignment` bits.
template <class T, int Alignment, bool Streams>
struct Elements {
  using Type = T;
  using Bits = T::Bits;
  static constexpr int alignment = Alignment;
  static constexpr bool streams = Streams;  // Stores go past the caches.

  GLOBAL Bits* start;
};

struct Place {
  Index plane = 0;
  Index row = 0;
  Index column = 0;
};

// The way that a vector runs: through neighbouring rows, or through neighbouring columns.
enum class Along { Rows, Columns };

// For `plane_start`. The dimensions come innermost first.
inline Index walk(Index /*position*/) {
  return 0;
}

Index walk(Index position, Index size, Index stride, auto... outer) {
  if constexpr (sizeof...(outer) == 0) return position * stride;
  return modulo(position, size) * stride + walk(quotient(position, size), outer...);
}

Index index_of(const auto& tensor, Place at) {
  return tensor.plane_start(at.plane) + at.row * tensor.row_stride +
         at.column * tensor.column_stride;
}

constexpr int cache_line = 64;  // In bytes.

// How many of the N positions from `first` lie before `end`. All do if that ends a whole `tile`.
template <int N>
int count_before(Index end, Index first, int tile) {
  return __builtin_constant_p(end) && end % tile == 0 ? N : clamp(end - first, 0, N);
}

namespace access {

template <class Tensor, int N>
struct Run {
  using Bits = Tensor::Bits;
  static constexpr bool has_nibbles = Tensor::Type::width == 4;
  static constexpr int alignment = min(Tensor::alignment, N* Tensor::Type::width) / 8;
  static constexpr bool is_addressable = alignment > 0;
  // Masks cost nothing with AVX-512, and a branch would keep loops from being unrolled.
  static constexpr bool always_masks = target::vector_bytes == 64 && !has_nibbles;
  static constexpr bool has_masks = threads == 1 && !has_nibbles && N > 1;

  using Stored = Vec<Bits, has_nibbles ? max(N / 2, 1) : N>;
  using Aligned [[gnu::aligned(max(alignment, 1))]] = Stored;

  static GLOBAL Bits* address(const Tensor& tensor, Index index) {
    return tensor.start + (has_nibbles ? index >> 1 : index);
  }
  static GLOBAL Aligned* whole(const Tensor& tensor, Index index) {
    return reinterpret_cast<GLOBAL Aligned*>(address(tensor, index));
  }
  static Vec<bool, N> mask(int count) { return cast<bool>(lane_numbers<int, N>() < count); }
};

// The first of two elements lies in a byte's low half.
template <class Bits, int N>
Vec<Bits, 2 * N> spread_nibbles(Vec<Bits, N> bytes) {
  const Vec<ushort, N> wide = cast<ushort>(bits_as<Vec<uchar, N>>(bytes));
  return bits_as<Vec<Bits, 2 * N>>((wide | wide << ushort{4}) & ushort{0x0f0f});
}

template <class Bits, int N>
Vec<Bits, N / 2> join_nibbles(Vec<Bits, N> nibbles) {
  const Vec<ushort, N / 2> pairs = bits_as<Vec<ushort, N / 2>>(nibbles) & ushort{0x0f0f};
  return cast<Bits>(pairs | pairs >> ushort{4});
}

}  // namespace access

template <class Tensor>
concept Quantized = requires { Tensor::Type::size; };

// Lanes from `count` on are zero, and touch no memory. Where the elements are adjacent, the vector
// must start at a multiple of N.
template <int N, Along Way = Along::Columns, class Tensor>
  requires(!Quantized<Tensor>)
Vec<typename Tensor::Bits, N> load_bits(const Tensor& tensor, Place at, int count = N) {
  using Run = access::Run<Tensor, N>;
  const Index index = index_of(tensor, at);
  const Index stride = Way == Along::Rows ? tensor.row_stride : tensor.column_stride;
  Vec<typename Tensor::Bits, N> bits = 0;
  if constexpr (Run::is_addressable) {
    if (stride == 1 && count >= N && (!Run::always_masks || __builtin_constant_p(count))) {
      if constexpr (Run::has_nibbles) {
        return access::spread_nibbles(typename Run::Stored(*Run::whole(tensor, index)));
      } else {
        return *Run::whole(tensor, index);
      }
    }
    if constexpr (Run::has_masks) {
      if (stride == 1) return __builtin_masked_load(Run::mask(count), tensor.start + index, bits);
    }
  }
  UNROLLED(lane, N) {
    if (lane >= count) continue;
    const Index element = index + lane * stride;
    bits[lane] = *Run::address(tensor, element);
    if constexpr (Run::has_nibbles) bits[lane] = (bits[lane] >> (element & 1) * 4) & 15;
  }
  return bits;
}

template <Along Way = Along::Columns, class Tensor, class Bits, int N>
  requires(!Quantized<Tensor>)
void store_bits(const Tensor& tensor, Place at, Vec<Bits, N> bits, int count = N) {
  using Run = access::Run<Tensor, N>;
  const Index index = index_of(tensor, at);
  const Index stride = Way == Along::Rows ? tensor.row_stride : tensor.column_stride;
  if constexpr (Run::is_addressable) {
    if (stride == 1 && count >= N &&
        (!Run::always_masks || Tensor::streams || __builtin_constant_p(count))) {
      if constexpr (Run::has_nibbles) {
        *Run::whole(tensor, index) = access::join_nibbles(bits);
      } else if constexpr (Tensor::streams && Run::alignment >= 16) {
        __builtin_nontemporal_store(bits, Run::whole(tensor, index));
      } else {
        *Run::whole(tensor, index) = bits;
      }
      return;
    }
    if constexpr (Run::has_masks) {
      if (stride == 1) return __builtin_masked_store(Run::mask(count), bits, tensor.start + index);
    }
  }
  UNROLLED(lane, N) {
    if (lane >= count) continue;
    const Index element = index + lane * stride;
    GLOBAL Bits* address = Run::address(tensor, element);
    if constexpr (Run::has_nibbles) {
      // Another thread may be writing the other half.
      const int shift = (element & 1) * 4;
      const Bits change = ((*address >> shift ^ bits[lane]) & 15) << shift;
      __atomic_fetch_xor(address, change, __ATOMIC_RELAXED);
    } else {
      *address = bits[lane];
    }
  }
}

// In bytes. It divides what stays the same from row to row.
template <Quantized Tensor>
long row_offset(const Tensor& tensor, Index plane, Index row) {
  constexpr int size = Tensor::Type::size;
  return long{quotient(tensor.plane_start(plane), size) + row * quotient(tensor.row_stride, size)} *
         Tensor::Type::bytes;
}

// The "bits" of quantized tensors are floats. Their vectors are whole or, if loaded, empty.
template <int N, Along Way = Along::Columns, Quantized Tensor>
Vec<float, N> load_bits(const Tensor& tensor, Place at, int count = N) {
  using Format = Tensor::Type;
  static_assert(Way == Along::Columns);
  if (count == 0) return 0;
  const Index row = Format::is_in_panels ? at.row & -panel_height : at.row;
  const Index block = quotient(at.column, Format::size) * (Format::is_in_panels ? panel_height : 1);
  return decode_run<Format, N>(
      tensor.start + row_offset(tensor, at.plane, row) + block * Format::bytes, at.row - row,
      modulo(at.column, Format::size));
}

template <Along Way = Along::Columns, Quantized Tensor>
void store_bits(const Tensor& tensor, Place at, Vec<float, 32> values, int /*count*/ = 32) {
  using Format = Tensor::Type;
  encode_block<Format>(
      tensor.start + row_offset(tensor, at.plane, at.row) + quotient(at.column, 32) * Format::bytes,
      values);
}

template <int N, Along Way = Along::Columns, class Tensor>
auto load(const Tensor& tensor, Place at, int count = N) {
  return Tensor::Type::decode(load_bits<N, Way>(tensor, at, count));
}

template <Along Way = Along::Columns, class Tensor, class T, int N>
void store(const Tensor& tensor, Place at, Vec<T, N> values, int count = N) {
  store_bits<Way>(tensor, at, Tensor::Type::encode(values), count);
}

// Asks a CPU to bring an element's cache line near. The place may lie outside the tensor.
template <class Tensor>
void prefetch(const Tensor& tensor, Place at) {
  constexpr int second_level = 2;
  long offset;
  if constexpr (Quantized<Tensor>) {
    offset =
        row_offset(tensor, at.plane, at.row) + at.column * Tensor::Type::bytes / Tensor::Type::size;
  } else {
    offset = index_of(tensor, at) * long{Tensor::Type::width} / 8;
  }
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<ulong>(tensor.start) + offset), 0,
                     second_level);
}
