#pragma once

#include <filesystem>
#include <optional>

#include "base/digest.hpp"

namespace plait {

// It changes with any change to the compiler.
Digest digest_of_this_build();

// A store of compiled code that many processes can share. It never fails its caller: a damaged,
// missing or unreadable entry is a miss, and one that cannot be written is dropped.
class DiskCache {
 public:
  // With an empty path nothing is kept. A folder that others can write to is not used, since the
  // entries are code that we run. Beyond `byte_limit`, the least recently used entries go.
  explicit DiskCache(std::filesystem::path folder, uint64_t byte_limit = uint64_t{1} << 30);

  // The user's cache, as the options configure it.
  static const DiskCache& shared();

  // Keys are private to this build of Plait, so callers need not include a version.
  std::optional<Bytes> find(const Digest& key) const;
  void store(const Digest& key, ByteView contents) const;

  template <std::invocable Make>
  Bytes find_or_make(const Digest& key, Make&& make) const {
    if (std::optional<Bytes> found = find(key)) return *std::move(found);
    Bytes made = std::forward<Make>(make)();
    store(key, made);
    return made;
  }

  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path path_of(const Digest& key) const;

  std::filesystem::path folder_;
  uint64_t byte_limit_;
};

}  // namespace plait
