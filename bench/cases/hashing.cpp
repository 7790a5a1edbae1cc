#include <numeric>

#include "cases/cases.hpp"
#include "cases/sha1.hpp"

namespace plait::bench {
namespace {

Workload sha1(Session& s) {
  const int n = s.size(1024, 1 << 17, 1 << 21, 1 << 24);
  const auto block = s.input<uint32_t>(16, 0, UINT32_MAX);
  const auto hashes = s.output<uint32_t>(n);
  return {s.launch("sha1", {{n}, {64}, Groups::Dividing}, block, hashes),
          expect(s, hashes, 0, [=](int i) { return sha1_first_word(block, i); })};
}

Workload fnv(Session& s) {
  const int n = s.size(2000, 100'000, 3'000'000, 3'000'000);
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

}  // namespace

std::vector<Case> hashing_cases() {
  return {{"sha1", sha1}, {"fnv", fnv}};
}

}  // namespace plait::bench
