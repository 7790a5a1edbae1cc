#pragma once

#include <memory>
#include <mutex>

#include "backend/common/waiting.hpp"
#include "backend/cuda/driver.hpp"

namespace plait::backend::cuda {

// One GPU's primary context, which other CUDA code in the process shares. It is created when first
// entered, since that takes a large part of a second.
class Context {
 public:
  Context(const Driver& driver, int device) : driver_(driver), device_(device) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // Makes the context current for a while, and then the caller's own again. The driver's functions
  // are reached through it.
  class Scope {
   public:
    explicit Scope(Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

    const Driver* operator->() const { return &context_.driver_; }
    Context& context() const { return context_; }

   private:
    Context& context_;
  };

  const ProcessMark& mark() const { return mark_; }

 private:
  ContextHandle* handle();

  const Driver driver_;
  const int device_;
  const ProcessMark mark_;
  std::mutex mutex_;
  std::atomic<ContextHandle*> handle_ = nullptr;
};

using Scope = Context::Scope;

template <typename Handle>
struct Destroyer {
  void operator()(Handle* handle) const try {
    destroy(Scope(*context), handle);
  } catch (const std::exception&) {
    return;  // The context has gone, and the object with it.
  }

  Context* context = nullptr;
  void (*destroy)(const Scope&, Handle*) = nullptr;
};

// An object of the driver's.
template <typename Handle>
using Owned = std::unique_ptr<Handle, Destroyer<Handle>>;

template <auto destroy, typename Handle>
Owned<Handle> own(const Scope& cuda, Handle* handle) {
  return {handle, {&cuda.context(), [](const Scope& scope, Handle* it) {
                     (scope.operator->()->*destroy)(it);
                   }}};
}

Owned<StreamHandle> create_stream(const Scope& cuda);
Owned<EventHandle> create_event(const Scope& cuda, unsigned flags);

}  // namespace plait::backend::cuda
