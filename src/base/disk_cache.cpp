#include "base/disk_cache.hpp"

#include <algorithm>
#include <cstdlib>

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/options.hpp"

// The linker defines this at the ELF header of the library that refers to it.
extern "C" const ElfW(Ehdr) library_header __asm__("__ehdr_start")
    __attribute__((visibility("hidden")));

namespace plait {
namespace {

namespace fs = std::filesystem;

// Entries are spread over folders by the first digit of their name. Each folder keeps to its share
// of the limit, so a store looks at only a part of the cache.
constexpr uint64_t shard_count = 16;
// That part may still have thousands of entries, so it is looked at only so often while it fills.
constexpr uint64_t evictions_per_filling = 32;

fs::path default_folder() {
  if (!options().cache) return {};
  const char* cache_home = std::getenv("XDG_CACHE_HOME");
  if (cache_home != nullptr && *cache_home == '/') return fs::path(cache_home) / "plait";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache/plait" : fs::path();
}

bool make_private_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) return false;
  if (status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) return true;
  log(LogLevel::Warning, "The cache '{}' is not used, because another user can write to it.",
      folder.string());
  return false;
}

void evict_oldest(const fs::path& shard, uint64_t byte_limit) {
  struct Entry {
    fs::file_time_type used;
    uint64_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code vanished;
  for (const fs::directory_entry& file : fs::directory_iterator(shard)) {
    const uint64_t size = file.file_size(vanished);
    if (!vanished) entries.push_back({file.last_write_time(vanished), size, file.path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.size;
    if (total > byte_limit) fs::remove(entry.path, vanished);
  }
}

}  // namespace

// The library's ELF notes hold its build id.
Digest digest_of_this_build() {
  const auto* base = reinterpret_cast<const std::byte*>(&library_header);
  const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(base + library_header.e_phoff),
                           library_header.e_phnum);
  Digest digest;
  for (const auto& segment : segments) {
    if (segment.p_type == PT_NOTE) digest = digest.with({base + segment.p_vaddr, segment.p_memsz});
  }
  return digest;
}

DiskCache::DiskCache(fs::path folder, uint64_t byte_limit)
    : folder_(std::move(folder)), byte_limit_(byte_limit) {
  if (!folder_.empty() && !make_private_folder(folder_)) folder_.clear();
}

const DiskCache& DiskCache::shared() {
  static const DiskCache& cache = *new DiskCache(default_folder());
  return cache;
}

fs::path DiskCache::path_of(const Digest& key) const {
  static const Digest build = digest_of_this_build();
  const std::string name = build.with(key).hex();
  return folder_ / name.substr(0, 1) / name;
}

// An entry is its contents, then the digest of its key and contents.
std::optional<Bytes> DiskCache::find(const Digest& key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = path_of(key);
  // Also marks the entry as used. A read-only cache refuses that, and is still worth reading.
  if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) != 0 && errno == ENOENT) return std::nullopt;
  try {
    Bytes entry = read_file(path);
    const size_t size = entry.size() - std::min(entry.size(), sizeof(Digest));
    const Digest expected = key.with(ByteView(entry).first(size));
    if (std::ranges::equal(ByteView(entry).subspan(size), object_bytes(expected))) {
      entry.resize(size);
      return entry;
    }
    log(LogLevel::Detail, "The cache entry '{}' is damaged.", path.string());
  } catch (const std::runtime_error& error) {
    log(LogLevel::Detail, "{}", error.what());
  }
  return std::nullopt;
}

void DiskCache::store(const Digest& key, ByteView contents) const {
  if (folder_.empty()) return;
  const fs::path path = path_of(key);
  const Digest checksum = key.with(contents);
  Bytes entry(contents.begin(), contents.end());
  entry.insert(entry.end(), object_bytes(checksum).begin(), object_bytes(checksum).end());
  try {
    mkdir(path.parent_path().c_str(), S_IRWXU);
    replace_file(path, entry);
    const uint64_t share = byte_limit_ / shard_count;
    const uint64_t by_chance = checksum.words[0] % (share / evictions_per_filling + 1);
    if (by_chance < entry.size()) evict_oldest(path.parent_path(), share);
  } catch (const std::runtime_error& error) {
    log(LogLevel::Detail, "{}", error.what());
  }
}

}  // namespace plait
