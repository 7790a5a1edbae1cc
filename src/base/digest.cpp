#include "base/digest.hpp"

#define XXH_INLINE_ALL
#include <fmt/format.h>
#include <xxhash.h>

namespace plait {

Digest Digest::of(ByteView bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {{hash.low64, hash.high64}};
}

Digest Digest::with(ByteView bytes) const {
  const std::array pair{*this, of(bytes)};
  return of(object_bytes(pair));
}

std::string Digest::hex() const {
  return fmt::format("{:016x}{:016x}", words[1], words[0]);
}

}  // namespace plait
