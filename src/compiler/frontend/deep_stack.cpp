#include "compiler/frontend/deep_stack.hpp"

#include <future>

#include <pthread.h>

namespace plait::compiler {

void run_on_deep_stack(const std::function<void()>& work) {
  constexpr size_t stack_bytes = 512 << 20;  // Only the pages that are reached take memory.
  using Task = std::packaged_task<void()>;
  Task task(work);
  const auto start = [](void* it) -> void* {
    (*static_cast<Task*>(it))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  const int problem = pthread_create(&thread, &attributes, start, &task);
  pthread_attr_destroy(&attributes);
  // Where threads or address space are rationed, the caller's stack serves most sources.
  if (problem != 0) return work();
  pthread_join(thread, nullptr);
  task.get_future().get();
}

}  // namespace plait::compiler
