#include "core/batch.hpp"

namespace plait::core {
namespace {

struct PendingCall {
  Batch::HostFunction function;
  std::vector<std::span<std::byte>> buffers;
  std::exception_ptr failure;

  static void run(void* context) {
    auto& call = *static_cast<PendingCall*>(context);
    try {
      call.function(call.buffers);
    } catch (...) {
      call.failure = std::current_exception();
    }
  }
};

}  // namespace

Job& Batch::next_job() {
  return std::exchange(is_empty_, false) ? jobs_.front() : jobs_.front().sequel.emplace_back();
}

void Batch::launch(const Kernel& kernel, const Grid& grid) {
  queue_.describe_launch(next_job(), kernel, grid);
}

void Batch::call_host(std::span<const HostUse> uses, HostFunction function) {
  Job& job = next_job();
  auto call = std::make_shared<PendingCall>(PendingCall{std::move(function)});
  for (const auto& [buffer, access] : uses) {
    queue_.use_on_host(job, buffer, {0, buffer->size()}, access);
    call->buffers.emplace_back(queue_.map_address(*buffer), buffer->size());
  }
  job.command = HostCall{PendingCall::run, call.get()};
  check_afterwards([call = std::move(call)] {
    if (call->failure) std::rethrow_exception(call->failure);
  });
}

void Batch::check_afterwards(std::function<void()> check) {
  jobs_.front().checks.push_back(std::move(check));
}

std::shared_ptr<Event> Batch::run(const Order& order) && {
  return queue_.enqueue(std::move(jobs_), order);
}

}  // namespace plait::core
