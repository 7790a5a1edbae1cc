#pragma once

#include <string_view>

#include "base/bytes.hpp"

namespace llvm::orc {
class JITDylib;
}

namespace plait::compiler::cpu {

// Object files, linked into this process for as long as this lives.
class LoadedObject {
 public:
  LoadedObject(std::span<const Bytes> files, std::string_view symbol);
  LoadedObject(const LoadedObject&) = delete;
  LoadedObject& operator=(const LoadedObject&) = delete;
  ~LoadedObject();

  void* address() const { return address_; }

 private:
  llvm::orc::JITDylib* library_ = nullptr;
  void* address_ = nullptr;
};

}  // namespace plait::compiler::cpu
