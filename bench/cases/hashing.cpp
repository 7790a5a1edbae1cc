// Hashes, and the build times of programs that compute them.

#include <bit>
#include <numeric>
#include <random>

#include "cases/cases.hpp"

namespace plait::bench {
namespace {

uint32_t sha1_first_word(const Array<uint32_t>& block, uint32_t nonce) {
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

Workload sha1(Session& s) {
  const int n = s.size(1 << 17, 1 << 24);
  const auto block = s.input<uint32_t>(16, 0, UINT32_MAX);
  const auto hashes = s.output<uint32_t>(n);
  return {s.launch("sha1", {{n}, {64}}, block, hashes),
          expect(s, hashes, 0, [=](int i) { return sha1_first_word(block, i); })};
}

Workload fnv(Session& s) {
  const int n = s.size(100'000, 3'000'000);
  std::vector<int> offsets = s.random<int>(n + 1, 4, 40);
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0);
  const auto starts = s.input(offsets);
  const auto text = s.input<uint8_t>(offsets.back(), 'a', 'z');
  const auto hashes = s.output<uint64_t>(n);
  return {s.launch("fnv", {{n}, {128}}, n, starts, text, hashes), expect(s, hashes, 0, [=](int i) {
            uint64_t hash = 0xcbf29ce484222325;
            for (int k = starts[i]; k < starts[i + 1]; ++k) hash = (hash ^ text[k]) * 0x100000001b3;
            return hash;
          })};
}

// From source text to the first result, since drivers compile at different moments.
template <bool is_large, bool is_cold>
Workload build(Session& s) {
  const std::string source = is_large ? kernel_source("sha1") + kernel_source("build_large")
                                      : kernel_source("build_small");
  const auto block = s.input<uint32_t>(16, 0, UINT32_MAX);
  const auto out = s.output<uint32_t>(256);
  const auto salt = std::make_shared<uint32_t>(std::random_device()());
  const auto run = [=, &s] {
    if (is_cold) ++*salt;
    const cl::Program program = s.build(fmt::format("#define SALT {}u\n{}", *salt, source));
    s.launch(program, "salted", {{256}, {64}}, block, out)();
    s.queue.finish();
  };
  return {run, expect(s, out, 0, [=](int i) {
            if (!is_large) return block[i % 16] + *salt;
            return sha1_first_word(block,
                                   sha1_first_word(block, sha1_first_word(block, i + *salt)));
          })};
}

}  // namespace

std::vector<Case> hashing_cases() {
  return {{"sha1", sha1}, {"fnv", fnv}};
}

std::vector<Case> build_cases() {
  return {{"cold_small", build<false, true>, "build"},
          {"cold_large", build<true, true>, "build"},
          {"cached_small", build<false, false>, "build"},
          {"cached_large", build<true, false>, "build"}};
}

}  // namespace plait::bench
