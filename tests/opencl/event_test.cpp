#include <thread>

#include "opencl/opencl_test.hpp"

namespace plait::test {
namespace {

using testing::Each;
using testing::ElementsAre;

using EventTest = OpenclTest;
PLAIT_ON_EVERY_OPENCL_DEVICE(EventTest);

// Receives the status that a callback was given.
void CL_CALLBACK store_status(cl_event /*event*/, cl_int status, void* place) {
  *static_cast<std::atomic<cl_int>*>(place) = status;
}

constexpr cl_int not_called = 99;

TEST_P(EventTest, AUserEventHoldsAWriteWhichThenReadsTheHost) {
  cl_mem buffer = make_buffer({0});
  cl_event user = make(clCreateUserEvent, context);
  cl_event* write = new_event();
  int host = 1;
  EXPECT_OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, &host, 1, &user, write));
  EXPECT_EQ(status_of(user), CL_SUBMITTED);
  EXPECT_EQ(status_of(*write), CL_QUEUED);
  EXPECT_EQ(query<cl_command_type>(clGetEventInfo, *write, CL_EVENT_COMMAND_TYPE),
            CL_COMMAND_WRITE_BUFFER);
  host = 2;
  EXPECT_EQ(clSetUserEventStatus(user, CL_RUNNING), CL_INVALID_VALUE);
  EXPECT_EQ(clSetUserEventStatus(*write, CL_COMPLETE), CL_INVALID_EVENT);
  EXPECT_OK(clSetUserEventStatus(user, CL_COMPLETE));
  EXPECT_EQ(clSetUserEventStatus(user, CL_COMPLETE), CL_INVALID_OPERATION);
  EXPECT_TRUE(eventually([&] { return status_of(*write) == CL_COMPLETE; }));
  EXPECT_THAT(read(buffer), ElementsAre(2));
}

TEST_P(EventTest, AFailedUserEventTerminatesWhatWaitsForIt) {
  cl_mem buffer = make_buffer({7});
  cl_event user = make(clCreateUserEvent, context);
  cl_event* write = new_event();
  int host = 1;
  std::atomic<cl_int> reported = not_called;
  EXPECT_OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, &host, 1, &user, write));
  EXPECT_OK(clSetEventCallback(*write, CL_COMPLETE, store_status, &reported));
  EXPECT_OK(clSetUserEventStatus(user, -1234));
  EXPECT_EQ(clWaitForEvents(1, write), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(status_of(user), -1234);
  EXPECT_LT(status_of(*write), 0);
  EXPECT_TRUE(eventually([&] { return reported < 0; }));
  EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &host, 1, &user, nullptr),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_THAT(read(buffer), ElementsAre(7));
}

TEST_P(EventTest, CallsBackForEachStatusEvenIfTheEventIsReleased) {
  cl_event user = make(clCreateUserEvent, context);
  cl_event marker = nullptr;
  EXPECT_OK(clEnqueueMarkerWithWaitList(queue, 1, &user, &marker));
  std::array<std::atomic<cl_int>, 3> reported{not_called, not_called, not_called};
  const std::array statuses{CL_COMPLETE, CL_RUNNING, CL_SUBMITTED};
  for (const cl_int status : statuses) {
    EXPECT_OK(clSetEventCallback(marker, status, store_status, &reported.at(status)));
  }
  EXPECT_EQ(clSetEventCallback(marker, CL_QUEUED, store_status, nullptr), CL_INVALID_VALUE);
  EXPECT_OK(clReleaseEvent(marker));
  EXPECT_OK(clSetUserEventStatus(user, CL_COMPLETE));
  EXPECT_TRUE(eventually([&] {
    return std::ranges::all_of(statuses, [&](cl_int status) { return reported[status] == status; });
  }));
}

TEST_P(EventTest, ACallbackCanReleaseTheCommandsThatAThreadWaitsFor) {
  cl_event user = make(clCreateUserEvent, context);
  cl_event* first = new_event();
  cl_event* barrier = new_event();
  EXPECT_OK(clEnqueueMarker(queue, first));
  EXPECT_OK(clEnqueueBarrierWithWaitList(queue, 1, &user, barrier));
  const auto complete = [](cl_event, cl_int, void* event) {
    clSetUserEventStatus(static_cast<cl_event>(event), CL_COMPLETE);
  };
  EXPECT_OK(clSetEventCallback(*first, CL_COMPLETE, complete, user));
  EXPECT_OK(clFinish(queue));
  EXPECT_EQ(status_of(*barrier), CL_COMPLETE);
}

TEST_P(EventTest, AnOutOfOrderQueueRunsWhatIsNotHeld) {
  queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem buffer = make_buffer({1});
  cl_event user = make(clCreateUserEvent, context);
  const int two = 2;
  EXPECT_OK(clEnqueueFillBuffer(queue, buffer, &two, 4, 0, 4, 1, &user, nullptr));
  EXPECT_THAT(read(buffer), ElementsAre(1));
  EXPECT_OK(clEnqueueBarrier(queue));
  const std::jthread setter([&] { clSetUserEventStatus(user, CL_COMPLETE); });
  EXPECT_THAT(read(buffer), ElementsAre(2));
}

TEST_P(EventTest, HeldCommandsDoNotSlowLaterEnqueues) {
  queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event user = make(clCreateUserEvent, context);
  const auto start = std::chrono::steady_clock::now();
  for (int count = 0; count < 60000; ++count) {
    EXPECT_OK(clEnqueueMarkerWithWaitList(queue, 1, &user, nullptr));
    if (count == 30000) clEnqueueBarrier(queue);
  }
  // It takes some milliseconds, unless each enqueue looks at all that are held.
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(5));
  EXPECT_OK(clSetUserEventStatus(user, CL_COMPLETE));
}

TEST_P(EventTest, OnlyACommandWhoseTurnHasComeIsRunning) {
  auto* flag =
      static_cast<std::atomic<int>*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0));
  *flag = 0;
  cl_kernel kernel = make_kernel("kernel void k(volatile global int* flag) { while (!*flag); }");
  EXPECT_OK(clSetKernelArgSVMPointer(kernel, 0, flag));
  cl_command_queue other = make_queue(0);
  const std::array events{new_event(), new_event(), new_event()};
  std::jthread ender([&](const std::stop_token& stop) {
    eventually([&] { return stop.stop_requested(); });
    *flag = 1;
  });
  EXPECT_OK(clEnqueueTask(queue, kernel, 0, nullptr, events[0]));
  EXPECT_OK(clEnqueueMarker(queue, events[1]));
  EXPECT_OK(clEnqueueMarkerWithWaitList(other, 1, events[0], events[2]));
  EXPECT_TRUE(eventually([&] { return status_of(*events[0]) == CL_RUNNING; }));
  EXPECT_EQ(status_of(*events[1]), CL_SUBMITTED);
  EXPECT_EQ(status_of(*events[2]), CL_SUBMITTED);
  ender.request_stop();
  EXPECT_OK(clFinish(other));
}

TEST_P(EventTest, RefusesBadWaitLists) {
  cl_event none = nullptr;
  cl_event foreign =
      make(clCreateUserEvent, make(clCreateContext, nullptr, 1, &device, nullptr, nullptr));
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 0, &foreign, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &none, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &foreign, nullptr), CL_INVALID_CONTEXT);
  EXPECT_EQ(clEnqueueWaitForEvents(queue, 1, &none), CL_INVALID_EVENT);
}

TEST_P(EventTest, WaitsForTheLastOfALongList) {
  std::vector<cl_event> users(20);
  for (cl_event& user : users) user = make(clCreateUserEvent, context);
  cl_event* marker = new_event();
  EXPECT_OK(clEnqueueMarkerWithWaitList(queue, users.size(), users.data(), marker));
  for (cl_event user : users) {
    EXPECT_EQ(status_of(*marker), CL_QUEUED);
    EXPECT_OK(clSetUserEventStatus(user, CL_COMPLETE));
  }
  EXPECT_OK(clWaitForEvents(1, marker));
}

TEST_P(EventTest, ProfilesOnTheHostsClockIfAsked) {
  cl_kernel kernel = make_kernel("kernel void k(global int* x) { x[get_global_id(0)] += 1; }");
  const size_t count = 1 << 20;
  set_arguments(kernel, make_buffer(counting(count)));
  cl_event* timed = new_event();
  cl_ulong before = 0;
  EXPECT_OK(clGetHostTimer(device, &before));
  EXPECT_OK(clEnqueueNDRangeKernel(make_queue(CL_QUEUE_PROFILING_ENABLE), kernel, 1, nullptr,
                                   &count, nullptr, 0, nullptr, timed));
  EXPECT_OK(clWaitForEvents(1, timed));
  const auto time = [&](cl_profiling_info name) {
    return query<cl_ulong>(clGetEventProfilingInfo, *timed, name);
  };
  EXPECT_LE(before, time(CL_PROFILING_COMMAND_QUEUED));
  EXPECT_LE(time(CL_PROFILING_COMMAND_QUEUED), time(CL_PROFILING_COMMAND_SUBMIT));
  EXPECT_LE(time(CL_PROFILING_COMMAND_SUBMIT), time(CL_PROFILING_COMMAND_START));
  EXPECT_LT(time(CL_PROFILING_COMMAND_START), time(CL_PROFILING_COMMAND_END));

  cl_event* untimed = new_event();
  EXPECT_OK(clEnqueueTask(queue, kernel, 0, nullptr, untimed));
  EXPECT_OK(clFinish(queue));
  EXPECT_EQ(clGetEventProfilingInfo(*untimed, CL_PROFILING_COMMAND_END, 0, nullptr, nullptr),
            CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST_P(EventTest, ThreadsShareAQueueAndAProgram) {
  constexpr int rounds = 500;
  constexpr size_t count = 4096;
  cl_kernel original = make_kernel("kernel void k(global int* x) { x[get_global_id(0)] += 1; }");
  cl_mem buffer = make_buffer(std::vector(count, 0));
  set_arguments(original, buffer);
  const auto work = [&](cl_kernel kernel) {
    for (int round = 0; round < rounds; ++round) {
      cl_event user = clCreateUserEvent(context, nullptr);
      cl_event done = nullptr;
      EXPECT_OK(
          clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 1, &user, &done));
      EXPECT_OK(clSetUserEventStatus(user, CL_COMPLETE));
      EXPECT_OK(round % 8 == 0 ? clWaitForEvents(1, &done) : launch(kernel, {count}));
      EXPECT_OK(clReleaseEvent(user));
      EXPECT_OK(clReleaseEvent(done));
    }
  };
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) thread = std::jthread(work, make(clCloneKernel, original));
  threads.clear();
  EXPECT_THAT(read(buffer), Each(4 * (2 * rounds - (rounds + 7) / 8)));
}

}  // namespace
}  // namespace plait::test
