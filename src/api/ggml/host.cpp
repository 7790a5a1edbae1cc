#include "api/ggml/host.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <dlfcn.h>

#include "base/error.hpp"
#include "base/options.hpp"

namespace plait::ggml {
namespace {

constexpr std::pair newest_tested{1, 0};

// ggml has changed its layout before without a sign.
void refuse_if_newer(const char* version) {
  char* rest = nullptr;
  const int major = std::strtol(version, &rest, 10);
  const int minor = *rest == '.' ? std::strtol(rest + 1, nullptr, 10) : 0;
  if (std::pair(major, minor) <= newest_tested || options().any_ggml) return;
  fail(ErrorKind::Unsupported,
       "This is ggml {}, and the newest whose layout Plait knows is {}.{}. Set PLAIT_ANY_GGML=1 to "
       "try it all the same.",
       version, newest_tested.first, newest_tested.second);
}

// The table before it has grown with no change of `api_version`.
size_t find_buffer_context(Host& host) {
  const std::unique_ptr<abi::Buffer, void (*)(abi::Buffer*)> probe(
      host.ggml_backend_buffer_init(nullptr, {}, &host, 0), host.ggml_backend_buffer_free);
  const auto* const context = std::ranges::find(probe->words, &host);
  if (context == probe->words.end())
    fail(ErrorKind::Unsupported, "This ggml's buffers have a layout that Plait does not know.");
  return context - probe->words.begin();
}

Host find_host() {
  // By name, since Python opens it without making its symbols global. Null searches the program.
  void* library = dlopen("libggml-base.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) library = dlopen("libggml-base.so.0", RTLD_LAZY | RTLD_NOLOAD);
  const auto has = [&](const char* name) { return dlsym(library, name) != nullptr; };
  if (!has("ggml_tensor_overhead")) {
    fail(ErrorKind::Unsupported,
         "The program has not loaded ggml as a shared library, and does not export its functions.");
  }
  if (!has("ggml_backend_tensor_set_2d")) {
    fail(ErrorKind::Unsupported,
         "This ggml is older than 0.10, and Plait does not know its layout.");
  }
  Host host{.api_version = has("ggml_backend_buft_alloc_buffer_n") ? 3 : 2};
#define PLAIT_FIND_FUNCTION(name, ...)                                      \
  host.name = reinterpret_cast<decltype(host.name)>(dlsym(library, #name)); \
  if (host.name == nullptr) fail(ErrorKind::Unsupported, "This ggml lacks {}.", #name);
  PLAIT_GGML_FUNCTIONS(PLAIT_FIND_FUNCTION)
#undef PLAIT_FIND_FUNCTION

  refuse_if_newer(host.ggml_version());
  if (const size_t bytes = host.ggml_tensor_overhead() - abi::object_header_bytes;
      bytes != sizeof(abi::Tensor)) {
    fail(ErrorKind::Unsupported,
         "A tensor of this ggml takes {} bytes, but {} in the layout that Plait knows.", bytes,
         sizeof(abi::Tensor));
  }
  host.buffer_context_word = find_buffer_context(host);
  return host;
}

}  // namespace

const Host& host() {
  static const Host found = find_host();
  return found;
}

}  // namespace plait::ggml
