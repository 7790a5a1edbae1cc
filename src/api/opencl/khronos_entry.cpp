// The way in for the Khronos loader under `plait exec`.
//
// Old releases of ocl-icd take a library's name only from OCL_ICD_VENDORS, and the Khronos loader
// only from OCL_ICD_FILENAMES. Since 2.3.5 ocl-icd reads both, and lists a driver twice if both
// name it. It passes over this library, which lacks the clGetPlatformInfo that it alone asks for.
#include <filesystem>
#include <string_view>

#include <dlfcn.h>

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  if (name == nullptr || std::string_view(name) == "clGetPlatformInfo") return nullptr;
  // The driver is not linked, or a loader would find its exports through this library.
  static const char anchor = 0;
  Dl_info self{};
  if (dladdr(&anchor, &self) == 0) return nullptr;
  const auto path = std::filesystem::path(self.dli_fname).replace_filename("libplait-opencl.so");
  void* driver = dlopen(path.c_str(), RTLD_NOW);
  void* find = driver != nullptr ? dlsym(driver, "clGetExtensionFunctionAddress") : nullptr;
  return find != nullptr ? reinterpret_cast<void* (*)(const char*)>(find)(name) : nullptr;
}
