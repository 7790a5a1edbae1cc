#pragma once

#include <filesystem>

#include "base/bytes.hpp"

namespace plait {

// These throw an Io error that names the file and the reason.
Bytes read_file(const std::filesystem::path& path);

// Writes in place, so the path may be a link or a device.
void write_file(const std::filesystem::path& path, ByteView contents);

// Publishes by rename: a reader sees the old contents or the new, never a part of them.
void replace_file(const std::filesystem::path& path, ByteView contents);

}  // namespace plait
