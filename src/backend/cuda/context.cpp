#include "backend/cuda/context.hpp"

namespace plait::backend::cuda {

Context::~Context() {
  if (handle_ != nullptr && !mark_.is_inherited()) driver_.cuDevicePrimaryCtxRelease_v2(device_);
}

ContextHandle* Context::handle() {
  mark_.refuse_if_inherited();
  if (ContextHandle* existing = handle_) return existing;
  const std::scoped_lock lock(mutex_);
  if (handle_ == nullptr) {
    ContextHandle* created = nullptr;
    driver_.check(driver_.cuDevicePrimaryCtxRetain(&created, device_), "create a context");
    handle_ = created;
  }
  return handle_;
}

Context::Scope::Scope(Context& context) : context_(context) {
  const Driver& driver = context.driver_;
  driver.check(driver.cuCtxPushCurrent_v2(context.handle()), "enter its context");
}

Context::Scope::~Scope() {
  ContextHandle* left = nullptr;
  context_.driver_.cuCtxPopCurrent_v2(&left);
}

Owned<StreamHandle> create_stream(const Scope& cuda) {
  StreamHandle* stream = nullptr;
  cuda->check(cuda->cuStreamCreate(&stream, stream_non_blocking), "create a stream");
  return own<&Driver::cuStreamDestroy_v2>(cuda, stream);
}

Owned<EventHandle> create_event(const Scope& cuda, unsigned flags) {
  EventHandle* event = nullptr;
  cuda->check(cuda->cuEventCreate(&event, flags), "create an event");
  return own<&Driver::cuEventDestroy_v2>(cuda, event);
}

}  // namespace plait::backend::cuda
