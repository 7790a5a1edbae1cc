#include "api/opencl/info.hpp"

#include <fmt/ranges.h>

namespace plait::opencl {

void* Reply::reserve(size_t size) const {
  require(destination_ == nullptr || capacity_ >= size, CL_INVALID_VALUE,
          "The answer has {} bytes, but there is room for only {}.", size, capacity_);
  if (size_out_ != nullptr) *size_out_ = size;
  return destination_;
}

void Reply::bytes(ByteView answer) const {
  if (void* place = reserve(answer.size())) {
    std::ranges::copy(answer, static_cast<std::byte*>(place));
  }
}

void Reply::text(std::string_view answer) const {
  if (void* place = reserve(answer.size() + 1)) {
    *std::ranges::copy(answer, static_cast<char*>(place)).out = '\0';
  }
}

void refuse_query(cl_uint name) {
  refuse(CL_INVALID_VALUE, "This object has no query {:#x}.", name);
}

void check_id_request(cl_uint capacity, const void* handles, const cl_uint* count) {
  require(handles == nullptr || capacity != 0, CL_INVALID_VALUE,
          "The list to be filled has room for no entry.");
  require(handles != nullptr || count != nullptr, CL_INVALID_VALUE,
          "Both the list to be filled and the place for its length are null.");
}

cl_name_version name_version(std::string_view name, cl_version version) {
  cl_name_version item{.version = version};
  name.copy(item.name, sizeof item.name - 1);
  return item;
}

std::string join_names(std::span<const cl_name_version> items) {
  std::vector<std::string_view> names;
  for (const cl_name_version& item : items) names.emplace_back(item.name);
  return fmt::to_string(fmt::join(names, " "));
}

}  // namespace plait::opencl
