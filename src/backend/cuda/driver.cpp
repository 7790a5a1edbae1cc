#include "backend/cuda/driver.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace plait::backend::cuda {
namespace {

ErrorKind kind_of(Result result) {
  switch (result) {
    case Result::OutOfMemory:
      return ErrorKind::OutOfDeviceMemory;
    case Result::InvalidValue:  // What a launch gets for too large a group.
    case Result::LaunchOutOfResources:
      return ErrorKind::OutOfResources;
    default:
      return ErrorKind::DeviceLost;
  }
}

template <typename Function>
void find_function(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) {
    fail(ErrorKind::Unsupported,
         "The NVIDIA driver lacks {}; Plait needs one for CUDA 12 or later.", name);
  }
}

}  // namespace

void Driver::raise(Result result, std::string_view action) const {
  const char* text = nullptr;
  cuGetErrorString(result, &text);
  fail(kind_of(result), "CUDA could not {}: {} (error {}).", action,
       text != nullptr ? text : "unknown error", static_cast<int>(result));
}

Driver open_driver(const char* library) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fail(ErrorKind::Unsupported, "There is no NVIDIA driver: {}.", dlerror());
  Driver driver;
#define PLAIT_FIND_FUNCTION(name, ...) find_function(handle, #name, driver.name);
  PLAIT_CUDA_FUNCTIONS(PLAIT_FIND_FUNCTION)
#define PLAIT_FIND_NEWER_FUNCTION(name, ...) \
  driver.name = reinterpret_cast<decltype(driver.name)>(dlsym(handle, #name));
  PLAIT_NEWER_CUDA_FUNCTIONS(PLAIT_FIND_NEWER_FUNCTION)
  return driver;
}

}  // namespace plait::backend::cuda
