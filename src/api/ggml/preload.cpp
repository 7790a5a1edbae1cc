// What `plait exec` preloads. A program whose ggml has back ends linked in never looks for
// plug-ins, and one with a GPU back end of its own prefers that. So this stands in front of ggml's
// list of devices: it loads Plait at the first look, and leaves out the GPUs of other back ends.
//
// It enters every child process, so it needs nothing but the C library.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include <dlfcn.h>
#include <unistd.h>

#include "api/ggml/abi.hpp"

namespace {

namespace abi = plait::ggml::abi;

constexpr const char* plugin = "libggml-plait.so";

pid_t user = 0;                       // The process that has looked at the list.
thread_local bool is_inside = false;  // ggml checks an index against its own count.

template <typename Result, typename... Arguments>
Result call_ggml(const char* name, Arguments... arguments) {
  static void* library = nullptr;
  for (const char* file : {"libggml.so.1", "libggml.so.0", "libggml.so"}) {
    if (library == nullptr) library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  }
  void* function = dlsym(library != nullptr ? library : RTLD_NEXT, name);
  if (function == nullptr) {
    std::fprintf(stderr, "plait: Cannot find ggml's %s. Run the program without `plait exec`.\n",
                 name);
    std::abort();
  }
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

abi::Registry* find_plait() {
  const auto find = [] { return call_ggml<abi::Registry*>("ggml_backend_reg_by_name", "Plait"); };
  // A program takes an empty registry as the sign to load all plug-ins, and must still find it so.
  if (user == 0 && call_ggml<size_t>("ggml_backend_reg_count") != 0) {
    user = getpid();
    const char* path = std::getenv("GGML_BACKEND_PATH");
    if (find() == nullptr && path != nullptr) call_ggml<abi::Registry*>("ggml_backend_load", path);
  }
  return find();
}

// The device at `wanted` among those that are shown. If there is none, `shown` is their number.
abi::Device* find_device(size_t wanted, size_t& shown) {
  abi::Registry* plait = find_plait();
  const bool hides_gpus = plait != nullptr && plait->table.get_device_count(plait) != 0;
  shown = 0;
  for (size_t index = 0; index < call_ggml<size_t>("ggml_backend_dev_count"); ++index) {
    is_inside = true;
    auto* device = call_ggml<abi::Device*>("ggml_backend_dev_get", index);
    is_inside = false;
    const abi::DeviceType type = device->table.get_type(device);
    const bool is_gpu = type == abi::DeviceType::Gpu || type == abi::DeviceType::IntegratedGpu;
    if (hides_gpus && is_gpu && device->registry != plait) continue;
    if (shown++ == wanted) return device;
  }
  return nullptr;
}

[[gnu::destructor]] void warn_if_unused() {
  const char* level = std::getenv("PLAIT_LOG");
  if (user != getpid() || (level != nullptr && std::strcmp(level, "0") == 0)) return;
  void* library = dlopen(plugin, RTLD_LAZY | RTLD_NOLOAD);
  void* count = library != nullptr ? dlsym(library, "ggml_backend_plait_graph_count") : nullptr;
  if (count != nullptr && reinterpret_cast<uint64_t (*)()>(count)() != 0) return;
  std::fputs(
      "plait: The program used ggml, but none of its work ran on Plait. Plait takes the layers "
      "that "
      "are meant for a GPU, as with n_gpu_layers=-1.\n",
      stderr);
}

}  // namespace

extern "C" size_t ggml_backend_dev_count() {
  if (is_inside) return call_ggml<size_t>("ggml_backend_dev_count");
  size_t shown = 0;
  find_device(SIZE_MAX, shown);
  return shown;
}

extern "C" abi::Device* ggml_backend_dev_get(size_t index) {
  size_t shown = 0;
  return find_device(index, shown);
}
