#pragma once

#include <future>

#include <gmock/gmock.h>

#include "compiler/build.hpp"
#include "core/queue.hpp"
#include "core/service_thread.hpp"
#include "core/staged_device.hpp"
#include "support/errors.hpp"
#include "support/eventually.hpp"

namespace plait::test {

using core::Access;
using core::Buffer;
using core::Event;
using core::EventState;
using core::Queue;
using BufferPtr = std::shared_ptr<Buffer>;
using EventPtr = std::shared_ptr<Event>;

// Buffers of `count` integers, and a kernel that appends a digit to each: a trace of what ran.
class CoreTest : public testing::Test {
 protected:
  static constexpr uint64_t count = 64;
  static constexpr uint64_t bytes = count * sizeof(int);
  static constexpr core::Range whole{0, bytes};
  static constexpr Grid line{.global_size = {count, 1, 1}, .local_size = {8, 1, 1}};

  static BufferPtr new_buffer() { return std::make_shared<Buffer>(bytes); }

  static BufferPtr filled(Queue& queue, int value) {
    BufferPtr buffer = new_buffer();
    queue.fill(buffer, whole, object_bytes(value), {.blocking = true});
    return buffer;
  }

  static std::vector<int> read(Queue& queue, const BufferPtr& buffer) {
    std::vector<int> values(buffer->size() / sizeof(int));
    queue.copy({buffer}, {.host = reinterpret_cast<std::byte*>(values.data())},
               {buffer->size(), 1, 1}, {.blocking = true});
    return values;
  }

  static EventPtr append(Queue& queue, const BufferPtr& buffer, int digit,
                         const std::vector<Event*>& after = {}) {
    static const auto module = compiler::build_opencl({"append.cl", R"(
        kernel void append(global int* x, int digit) {
          x[get_global_id(0)] = x[get_global_id(0)] * 10 + digit;
        })"},
                                                      "")
                                   .module;
    const core::Program program(queue.device(), module, core::VariantMode::Never);
    core::Kernel kernel({program.find_kernel("append")});
    kernel.set_buffer(0, buffer);
    kernel.set_value(1, object_bytes(digit));
    return queue.launch(kernel, {.global_size = {buffer->size() / sizeof(int), 1, 1}},
                        {.after = after, .wants_event = true});
  }

  // Returns once the thread has run all that was due.
  static void catch_up_with(core::ServiceThread& thread) {
    const auto done = std::make_shared<std::promise<void>>();
    thread.post_at(core::ServiceThread::Clock::now(), [done] { done->set_value(); });
    done->get_future().wait();
  }

  static StagedDevice& new_device(bool shares_host_memory) {
    // Queues may outlive a test by a moment, and a device must outlive its queues.
    static auto& devices = *new std::list<StagedDevice>;
    return devices.emplace_back(shares_host_memory);
  }

  StagedDevice& cpu = new_device(true);
  StagedDevice& gpu = new_device(false);
  std::shared_ptr<Queue> on_cpu = Queue::create(cpu);
  std::shared_ptr<Queue> on_gpu = Queue::create(gpu);
  EventPtr user = std::make_shared<Event>();
};

}  // namespace plait::test
