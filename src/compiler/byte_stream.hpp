// Values as little-endian bytes. A writer and a reader take the same calls, so one function can
// state a layout for both.
#pragma once

#include <bit>
#include <cstring>
#include <optional>
#include <string>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace plait::compiler {

static_assert(std::endian::native == std::endian::little);

template <typename T>
concept PlainBytes = std::has_unique_object_representations_v<T>;

class ByteWriter {
 public:
  template <typename... T>
  void operator()(const T&... values) {
    (write(values), ...);
  }

  // Writes the count, and leaves the elements to the caller.
  template <typename T>
  std::span<const T> list(const std::vector<T>& elements) {
    write(uint64_t{elements.size()});
    return elements;
  }

  // Likewise, for what may be absent.
  template <typename T>
  const T* maybe(const std::optional<T>& value) {
    write(value.has_value());
    return value ? &*value : nullptr;
  }

  Bytes take() { return std::move(bytes_); }

 private:
  void append(ByteView bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  void write_sized(ByteView bytes) {
    write(uint64_t{bytes.size()});
    append(bytes);
  }

  void write(const PlainBytes auto& value) { append(object_bytes(value)); }
  void write(const Bytes& bytes) { write_sized(bytes); }
  void write(const std::string& text) { write_sized(text_bytes(text)); }
  template <typename T>
  void write(const std::optional<T>& value) {
    (*this)(value.has_value(), value.value_or(T{}));
  }

  Bytes bytes_;
};

// Throws InvalidBinary where the bytes end too early.
class ByteReader {
 public:
  explicit ByteReader(ByteView bytes) : rest_(bytes) {}

  template <typename... T>
  void operator()(T&... values) {
    (read(values), ...);
  }

  template <typename T>
  std::span<T> list(std::vector<T>& elements) {
    elements.resize(read_count());
    return elements;
  }

  template <typename T>
  T* maybe(std::optional<T>& value) {
    bool present = false;
    read(present);
    return present ? &value.emplace() : nullptr;
  }

  ByteView rest() const { return rest_; }

 private:
  void require(uint64_t size) const {
    if (size <= rest_.size()) return;
    fail(ErrorKind::InvalidBinary,
         "The program binary is cut short: a field needs {} bytes and {} remain.", size,
         rest_.size());
  }
  ByteView take(uint64_t size) {
    require(size);
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }
  uint64_t read_count() {
    uint64_t count = 0;
    read(count);
    require(count);
    return count;
  }

  void read(PlainBytes auto& value) {
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
  }
  void read(Bytes& bytes) {
    const ByteView view = take(read_count());
    bytes.assign(view.begin(), view.end());
  }
  void read(std::string& text) { text = as_text(take(read_count())); }
  template <typename T>
  void read(std::optional<T>& value) {
    bool present = false;
    (*this)(present, value.emplace());
    if (!present) value.reset();
  }

  ByteView rest_;
};

}  // namespace plait::compiler
