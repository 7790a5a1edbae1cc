#pragma once

#include <array>
#include <concepts>
#include <string>

#include "base/bytes.hpp"

namespace plait {

// A 128-bit hash (XXH3). It detects damage and tells contents apart; it does not resist forgery.
struct Digest {
  std::array<uint64_t, 2> words{};

  static Digest of(ByteView bytes);

  // The digest of this one followed by another field.
  [[nodiscard]] Digest with(ByteView bytes) const;
  [[nodiscard]] Digest with(std::string_view text) const { return with(text_bytes(text)); }
  [[nodiscard]] Digest with(const Digest& other) const { return with(object_bytes(other.words)); }
  [[nodiscard]] Digest with(std::integral auto number) const {
    return with(object_bytes(static_cast<uint64_t>(number)));
  }

  std::string hex() const;

  auto operator<=>(const Digest&) const = default;
};

}  // namespace plait
