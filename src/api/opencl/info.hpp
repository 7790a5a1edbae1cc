// The conventions of the clGet*Info and clGet*IDs calls.
#pragma once

#include <algorithm>
#include <vector>

#include "api/opencl/failure.hpp"
#include "base/bytes.hpp"

namespace plait::opencl {

// Where the answer to a query goes.
class Reply {
 public:
  Reply(size_t capacity, void* destination, size_t* size_out)
      : capacity_(capacity), destination_(destination), size_out_(size_out) {}

  // The type is the specification's, so it is always spelled out.
  template <typename T>
  void value(const std::type_identity_t<T>& answer) const {
    bytes(object_bytes(answer));
  }
  void list(const auto& items) const { bytes(std::as_bytes(std::span(items))); }
  void text(std::string_view answer) const;
  void bytes(ByteView answer) const;

  // Announces an answer of `size` bytes. Returns where to write it, or null if it is not wanted.
  void* reserve(size_t size) const;

 private:
  size_t capacity_;
  void* destination_;
  size_t* size_out_;
};

[[noreturn]] void refuse_query(cl_uint name);

// Refuses a request for handles that could receive nothing.
void check_id_request(cl_uint capacity, const void* handles, const cl_uint* count);

template <typename T>
void answer_id_request(std::span<const T> all, cl_uint capacity, T* handles, cl_uint* count) {
  if (handles != nullptr) std::copy_n(all.begin(), std::min<size_t>(capacity, all.size()), handles);
  if (count != nullptr) *count = all.size();
}

cl_name_version name_version(std::string_view name, cl_version version);
// With spaces between them.
std::string join_names(std::span<const cl_name_version> items);

// Calls `visit(name, value)` for each entry of a list of properties, and returns a copy of the list
// with its final zero. The list may be null. A name that is repeated is refused with `code`.
template <typename T>
std::vector<T> read_properties(const T* properties, cl_int code, const auto& visit) {
  if (properties == nullptr) return {};
  size_t end = 0;
  for (; properties[end] != 0; end += 2) {
    for (size_t earlier = 0; earlier < end; earlier += 2) {
      require(properties[earlier] != properties[end], code, "The property {:#x} is given twice.",
              properties[end]);
    }
    visit(properties[end], properties[end + 1]);
  }
  return {properties, properties + end + 1};
}

}  // namespace plait::opencl
