// What all of the API's objects share: how they are recognized, and how they are counted.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <utility>

#include <CL/cl_icd.h>

#include "api/opencl/failure.hpp"

namespace plait::opencl {

extern const cl_icd_dispatch dispatch_table;

// The loader finds the dispatch table in an object's first bytes, so none has a virtual function.
// The code for an invalid handle of a type also serves to tell that type from the others.
template <cl_int Invalid>
class Handle {
 public:
  static constexpr cl_int invalid_code = Invalid;

  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { type_.store(0, std::memory_order_relaxed); }

  bool has_right_type() const {
    return dispatch_ == &dispatch_table && type_.load(std::memory_order_relaxed) == Invalid;
  }

 private:
  const cl_icd_dispatch* dispatch_ = &dispatch_table;
  std::atomic<cl_int> type_ = Invalid;
};

// The user's references are also counted apart, so that releasing too often cannot take away an
// object that another one still needs.
template <cl_int Invalid>
struct Counted : Handle<Invalid> {
  std::atomic<cl_uint> references = 1;
  std::atomic<cl_uint> user_references = 1;
};

template <typename T>
bool is_valid(const T* handle) {
  return handle != nullptr && handle->has_right_type();
}

template <typename T>
T& checked(T* handle, cl_int code = T::invalid_code) {
  require(is_valid(handle), code, "The handle {} is not {}.", fmt::ptr(handle), T::description);
  return *handle;
}

// A pointer with a count, as the API passes lists. It must not be empty.
template <typename T>
std::span<T> checked_list(T* items, size_t count, std::string_view name) {
  require(items != nullptr && count != 0, CL_INVALID_VALUE, "The list of {} is null or empty.",
          name);
  return {items, count};
}

// The same, for a list that may be left out.
template <typename T>
std::span<T> optional_list(T* items, size_t count, std::string_view name,
                           cl_int code = CL_INVALID_VALUE) {
  require((items == nullptr) == (count == 0), code,
          "The list of {} is {}null, but its length is {}.", name, items == nullptr ? "" : "not ",
          count);
  return {items, count};
}

void check_optional_callback(const auto callback, const void* user_data) {
  require(callback != nullptr || user_data == nullptr, CL_INVALID_VALUE,
          "There is user data for a callback, but the callback is null.");
}

template <typename T>
void drop_reference(T* object) {
  if (object != nullptr && object->references.fetch_sub(1) == 1) delete object;
}

// One of Plait's own references to an object.
template <typename T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T* object) : object_(object) {
    if (object != nullptr) object->references.fetch_add(1, std::memory_order_relaxed);
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { drop_reference(object_); }

  T* get() const { return object_; }
  T* operator->() const { return object_; }

 private:
  T* object_ = nullptr;
};

template <typename T>
void retain(T* handle) {
  ++checked(handle).references;
  ++handle->user_references;
}

template <typename T>
void release(T* handle) {
  std::atomic<cl_uint>& user_references = checked(handle).user_references;
  cl_uint count = user_references.load();
  do {
    require(count != 0, T::invalid_code,
            "The handle {} is released more often than it was retained.", fmt::ptr(handle));
  } while (!user_references.compare_exchange_weak(count, count - 1));
  drop_reference(handle);
}

}  // namespace plait::opencl
