// A record is a list of 64-bit words. The cache verifies its entries and keeps builds apart, so
// what is read here is what `store` wrote.
#include "core/variant_record.hpp"

#include <cstring>

namespace plait::core {

VariantRecord VariantRecord::load(const DiskCache& cache, const Digest& key) {
  const std::optional<Bytes> entry = cache.find(key);
  if (!entry) return {};
  std::vector<uint64_t> words(entry->size() / sizeof(uint64_t));
  std::memcpy(words.data(), entry->data(), words.size() * sizeof(uint64_t));
  size_t position = 0;
  const auto next = [&] { return words.at(position++); };

  VariantRecord record{.compile_time = std::chrono::nanoseconds(next())};
  while (position < words.size()) {
    LaunchFacts facts{.small = next() != 0,
                      .disjoint_buffers = next() != 0,
                      .zero_global_offset = next() != 0,
                      .aligned_buffers = next() != 0,
                      .few_items = next()};
    for (std::optional<Size3>* size : {&facts.local_size, &facts.global_size}) {
      if (const Size3 sides{next(), next(), next()}; sides[0] != 0) *size = sides;
    }
    facts.constants.resize(next());
    for (auto& constant : facts.constants) constant = {static_cast<uint32_t>(next()), next()};
    record.variants.push_back(std::move(facts));
  }
  return record;
}

void VariantRecord::store(const DiskCache& cache, const Digest& key) const {
  std::vector<uint64_t> words{static_cast<uint64_t>(compile_time.count())};
  for (const LaunchFacts& facts : variants) {
    words.insert(words.end(), {facts.small, facts.disjoint_buffers, facts.zero_global_offset,
                               facts.aligned_buffers, facts.few_items});
    for (const Size3& size :
         {facts.local_size.value_or(Size3{}), facts.global_size.value_or(Size3{})}) {
      words.insert(words.end(), size.begin(), size.end());
    }
    words.push_back(facts.constants.size());
    for (const auto& [parameter, bits] : facts.constants) {
      words.insert(words.end(), {parameter, bits});
    }
  }
  cache.store(key, std::as_bytes(std::span(words)));
}

}  // namespace plait::core
