#include "ops/codebooks.hpp"

#include <cmath>
#include <cstring>
#include <map>
#include <mutex>

namespace plait::ops {
namespace {

// How to make a block whose first elements show one entry.
struct Probe {
  int entries;
  int width;             // Elements in an entry.
  float codes_per_unit;  // With a block's scale of one, and all its factors zero.
  int high_byte = 3;     // Where an index has its bits from the ninth on.
  int low_byte = 2;
  int zero = 0;
  std::map<int, uint8_t> one{{1, 0x3c}};  // The bytes that make the scale one.
};

Probe probe_of(Type type) {
  static const std::map<Type, Probe> probes{
      {Type::IQ2_XXS, {256, 8, 8}},
      {Type::IQ2_XS, {512, 8, 8}},
      {Type::IQ2_S, {1024, 8, 8, 66}},
      {Type::IQ3_XXS, {256, 4, 4}},
      {Type::IQ3_S, {512, 4, 1, 66}},
      {Type::IQ1_S, {2048, 8, 8, 34, 2, 16}},
      {Type::IQ1_M, {2048, 8, 8, 32, 0, 16, {{53, 0xc0}, {55, 0x30}}}}};
  return probes.at(type);
}

struct Learnt {
  std::mutex mutex;
  std::map<Type, std::vector<uint32_t>> codebooks;
};

Learnt& learnt() {
  static Learnt it;
  return it;
}

}  // namespace

void learn_codebook(Type type, const BlockDecoder& decode) {
  const std::scoped_lock lock(learnt().mutex);
  if (!needs_codebook(type) || learnt().codebooks.contains(type)) return;
  const Probe probe = probe_of(type);
  std::vector<uint8_t> block(block_bytes(type));
  for (const auto& [byte, bits] : probe.one) block[byte] = bits;
  std::vector<float> values(block_size(type));
  std::vector<uint8_t> codes;
  for (int index = 0; index < probe.entries; ++index) {
    block[probe.low_byte] = index % 256;
    block[probe.high_byte] = index / 256;
    decode(block.data(), values.data());
    for (const float value : std::span(values).first(probe.width)) {
      codes.push_back(std::lround(value * probe.codes_per_unit) + probe.zero);
    }
  }
  std::vector<uint32_t>& words = learnt().codebooks[type];
  words.resize(codes.size() / 4);
  std::memcpy(words.data(), codes.data(), codes.size());
}

std::span<const uint32_t> codebook_of(Type type) {
  const std::scoped_lock lock(learnt().mutex);
  const auto found = learnt().codebooks.find(type);
  return found == learnt().codebooks.end() ? std::span<const uint32_t>() : found->second;
}

}  // namespace plait::ops
