// Products of 16-bit reals on tensor cores, by 32 threads. Thread t holds "pairs": of each matrix
// of 8 by 8, the neighbours 2 (t % 4) and the next in row t / 4. Without PTX they go through shared
// memory.
#pragma once

#include "tensors.hpp"

// A loop over fragments, which must be unrolled for those to stay in registers.
#define FOR_FRAGMENTS(index, N) \
  _Pragma("unroll target::sm != 0 ? 128 : 1") for (int index = 0; index < (N); ++index)

using Halves = Vec<ushort, 8>;

template <class Half, class Tensor>
Halves load_halves(const Tensor& tensor, Place at, int count) {
  if constexpr (is_same<typename Tensor::Type, Half>) {
    return load_bits<8>(tensor, at, count);
  } else {
    return Half::encode(load<8>(tensor, at, count));
  }
}

inline uint to_pair(Vec<float, 2> values) {
  return bits_as<uint>(F16::encode(values));
}

// Pairs of four matrices, or of their transposes. `row_of(matrix, row)` points to eight halves.
template <bool Transposes>
Vec<uint, 4> load_pairs(auto row_of) {
  const uint thread = thread_id() % 32U;
  uint r[4];
  if constexpr (target::sm == 0) {
    UNROLLED(matrix, 4) {
      const auto element = [&](uint column) -> uint {
        return Transposes ? row_of(matrix, column)[thread / 4] : row_of(matrix, thread / 4)[column];
      };
      r[matrix] = element(thread % 4 * 2) | element(thread % 4 * 2 + 1) << 16;
    }
  } else {
    const auto address = static_cast<uint>(reinterpret_cast<ulong>(row_of(thread / 8, thread % 8)));
    if constexpr (Transposes) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                   : "r"(address)
                   : "memory");
    } else {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                   : "r"(address)
                   : "memory");
    }
  }
  return {r[0], r[1], r[2], r[3]};
}

SHARED uint exchanged_pairs[target::sm == 0 ? threads : 1][6];

// Adds a b^T to the sums of 16 rows and 8 columns, which are the pairs of the upper and the lower
// half. Likewise `a` is two halves, for the first 8 of the depth and then for the next; `b` is one.
template <class Half = F16>
void multiply_pairs(Vec<float, 4>& sums, Vec<uint, 4> a, Vec<uint, 2> b) {
  float d[4] = {sums[0], sums[1], sums[2], sums[3]};
  if constexpr (target::sm >= 80 && is_same<Half, BF16>) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  } else if constexpr (target::sm >= 80) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  } else if constexpr (target::sm != 0) {
    UNROLLED(half, 2) {
      asm volatile(
          "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
          " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
          : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
    }
  } else {
    const uint thread = thread_id();
    UNROLLED(i, 6) exchanged_pairs[thread][i] = i < 4 ? a[i % 4] : b[i % 2];
    meet();
    const auto pair = [](uint holder, uint i) {
      return Half::decode(bits_as<Vec<ushort, 2>>(exchanged_pairs[holder][i]));
    };
#pragma nounroll
    for (uint k = 0; k < 8; ++k) {
      UNROLLED(i, 4) {
        const uint column = thread % 4 * 2 + i % 2;
        d[i] += sum_of_lanes(pair(thread / 4 * 4 + k % 4, k / 4 * 2 + i / 2) *
                             pair(thread / 32 * 32 + column * 4 + k % 4, 4 + k / 4));
      }
    }
    meet();
  }
  sums = {d[0], d[1], d[2], d[3]};
}
