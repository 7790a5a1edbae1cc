#include "compiler/cpu/loaded_object.hpp"

#include <mutex>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>

#include "compiler/ir/context.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

template <typename T>
T or_fail(Expected<T> result) {
  return value_or_fail(std::move(result), ErrorKind::Internal, "link a kernel");
}

struct Linker {
  std::mutex mutex;
  orc::ExecutionSession session{or_fail(orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))};
  orc::ObjectLinkingLayer layer{session};
  orc::JITDylib& runtime = session.createBareJITDylib("runtime");
  uint64_t loaded = 0;

  Linker() {
    // For what an older processor has no instruction for, such as rounding and half conversions.
    for (const char* library : {"libm.so.6", "libgcc_s.so.1"}) {
      runtime.addGenerator(or_fail(orc::DynamicLibrarySearchGenerator::Load(library, '\0')));
    }
  }

  // Never destroyed: kernels may still be running when the process exits.
  static Linker& shared() {
    static Linker& linker = *new Linker;
    return linker;
  }
};

}  // namespace

LoadedObject::LoadedObject(std::span<const Bytes> files, std::string_view symbol) {
  Linker& linker = Linker::shared();
  const std::scoped_lock lock(linker.mutex);
  library_ = &linker.session.createBareJITDylib(std::to_string(linker.loaded++));
  scope_exit undo([&] { consumeError(linker.session.removeJITDylib(*library_)); });
  library_->addToLinkOrder(linker.runtime);
  for (const Bytes& file : files) {
    if (llvm::Error error =
            linker.layer.add(*library_, MemoryBuffer::getMemBufferCopy(as_text(file)))) {
      fail(ErrorKind::Internal, "Cannot read a kernel's code: {}.", toString(std::move(error)));
    }
  }
  address_ = or_fail(linker.session.lookup({library_}, symbol)).toPtr<void*>();
  undo.release();
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has already made the linker.
LoadedObject::~LoadedObject() {
  Linker& linker = Linker::shared();
  const std::scoped_lock lock(linker.mutex);
  consumeError(linker.session.removeJITDylib(*library_));
}

}  // namespace plait::compiler::cpu
