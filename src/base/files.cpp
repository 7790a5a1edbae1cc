#include "base/files.hpp"

#include <array>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include "base/error.hpp"

namespace plait {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail_on(std::string_view verb, const std::filesystem::path& path, int reason) {
  fail(ErrorKind::Io, "Cannot {} '{}': {}.", verb, path.string(),
       std::generic_category().message(reason));
}

}  // namespace

Bytes read_file(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_on("read", path, errno);
  Bytes contents;
  std::array<std::byte, 16384> block;
  while (std::feof(file.get()) == 0) {
    const size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) fail_on("read", path, errno);
    contents.insert(contents.end(), block.begin(), block.begin() + count);
  }
  return contents;
}

void write_file(const std::filesystem::path& path, ByteView contents) {
  File file(std::fopen(path.c_str(), "wbe"));
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fclose(file.release()) != 0) {
    fail_on("write", path, errno);
  }
}

void replace_file(const std::filesystem::path& path, ByteView contents) {
  const std::string draft = fmt::format("{}.{:08x}.tmp", path.string(), std::random_device()());
  try {
    write_file(draft, contents);
    if (std::rename(draft.c_str(), path.c_str()) != 0) fail_on("write", path, errno);
  } catch (const Error&) {
    std::remove(draft.c_str());
    throw;
  }
}

}  // namespace plait
