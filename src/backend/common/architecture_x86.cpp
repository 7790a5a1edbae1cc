#include <immintrin.h>

#include "backend/common/architecture.hpp"

namespace plait::backend {

bool has_vnni(int vector_bytes) {
  return vector_bytes == 64 ? __builtin_cpu_supports("avx512vnni") != 0
                            : __builtin_cpu_supports("avxvnni") != 0;
}

void relax() {
  _mm_pause();
}

KernelFloatMode::KernelFloatMode() : saved_(_mm_getcsr()) {
  if ((saved_ & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK) _mm_setcsr(_MM_MASK_MASK);
}

KernelFloatMode::~KernelFloatMode() {
  if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
}

void stream_lines(std::byte* to, const std::byte* from, size_t lines) {
  auto* target = reinterpret_cast<__m128i*>(to);
  const auto* source = reinterpret_cast<const __m128i*>(from);
  for (size_t i = 0; i < lines * (cache_line_bytes / sizeof(__m128i)); ++i) {
    _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
  }
}

void finish_streaming() {
  _mm_sfence();
}

}  // namespace plait::backend
