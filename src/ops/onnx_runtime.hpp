// The few functions of ONNX Runtime's C API that Plait calls. The library is opened at run time.
#pragma once

#include <memory>
#include <string_view>

namespace plait::ops::onnx_runtime {

struct Allocator;
struct Environment;
struct MemoryInfo;
struct Session;
struct SessionOptions;
struct Status;
struct Value;

// A function's place in the API's table, which only ever grows, and its parameters.
template <typename... Parameters>
struct Function {
  size_t index;
};

using Names = const char* const*;

// clang-format off
constexpr Function<int, const char*, Environment**> create_environment{3};
constexpr Function<Environment*> disable_telemetry{6};
constexpr Function<Environment*, const void*, size_t, SessionOptions*, Session**> create_session{8};
constexpr Function<Session*, void*, Names, Value* const*, size_t, Names, size_t, Value**> run{9};
constexpr Function<SessionOptions**> create_options{10};
constexpr Function<Session*, size_t*> count_inputs{30}, count_outputs{31};
constexpr Function<Session*, size_t, Allocator*, char**> name_input{36}, name_output{37};
constexpr Function<MemoryInfo*, void*, size_t, const int64_t*, size_t, int, Value**> wrap_tensor{49};
constexpr Function<int, int, MemoryInfo**> describe_host_memory{69};
constexpr Function<Allocator*, void*> free_memory{76};
constexpr Function<Allocator**> default_allocator{78};
constexpr Function<SessionOptions*, const char*, Value*> add_initializer{150};
// clang-format on

// Null if the library is absent.
void* const* table();

// Throws InvalidArgument with the library's message, unless `status` is null.
void check(Status* status);

template <typename... Parameters>
void call(Function<Parameters...> function, std::type_identity_t<Parameters>... arguments) {
  check(reinterpret_cast<Status* (*)(Parameters...)>(table()[function.index])(arguments...));
}

struct Release {
  void operator()(Status* object) const { release(93, object); }
  void operator()(Session* object) const { release(95, object); }
  void operator()(Value* object) const { release(96, object); }
  void operator()(SessionOptions* object) const { release(100, object); }

 private:
  static void release(size_t index, void* object) {
    reinterpret_cast<void (*)(void*)>(table()[index])(object);
  }
};

template <typename T>
using Owned = std::unique_ptr<T, Release>;

// Calls a function whose last parameter receives a new object.
template <typename T>
Owned<T> make(auto function, auto... arguments) {
  T* object = nullptr;
  call(function, arguments..., &object);
  return Owned<T>(object);
}

}  // namespace plait::ops::onnx_runtime
