#pragma once

#include <bit>

#include "cases/session.hpp"

namespace plait::bench {

// What `hash_with` in kernels/sha1.cl returns.
inline uint32_t sha1_first_word(const Array<uint32_t>& block, uint32_t nonce) {
  std::array<uint32_t, 80> w{nonce};
  for (int t = 1; t < 80; ++t) {
    w[t] = t < 16 ? block[t] : std::rotl(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);
  }
  std::array<uint32_t, 5> state{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
  for (int t = 0; t < 80; ++t) {
    const auto [a, b, c, d, e] = state;
    const std::array<uint32_t, 4> mixed{((b & c) | (~b & d)) + 0x5a827999, (b ^ c ^ d) + 0x6ed9eba1,
                                        ((b & c) | (d & (b | c))) + 0x8f1bbcdc,
                                        (b ^ c ^ d) + 0xca62c1d6};
    state = {std::rotl(a, 5) + mixed[t / 20] + e + w[t], a, std::rotl(b, 30), c, d};
  }
  return state[0] + 0x67452301;
}

}  // namespace plait::bench
