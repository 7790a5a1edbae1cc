#include "ops/onnx_runtime.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace plait::ops::onnx_runtime {
namespace {

constexpr uint32_t api_version = 11;
constexpr size_t error_message_index = 2;

void* const* open() {
  struct ApiBase {
    void* const* (*get_api)(uint32_t version);
  };
  void* library = dlopen("libonnxruntime.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  return reinterpret_cast<const ApiBase* (*)()>(dlsym(library, "OrtGetApiBase"))()->get_api(
      api_version);
}

}  // namespace

void* const* table() {
  static void* const* const functions = open();
  return functions;
}

void check(Status* status) {
  if (status == nullptr) return;
  const Owned<Status> owner(status);
  fail(ErrorKind::InvalidArgument, "ONNX Runtime reports: {}",
       reinterpret_cast<const char* (*)(Status*)>(table()[error_message_index])(status));
}

}  // namespace plait::ops::onnx_runtime
