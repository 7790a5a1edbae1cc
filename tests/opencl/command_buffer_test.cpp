#include <thread>

#include "opencl/opencl_test.hpp"

namespace plait::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr size_t count = 4;
constexpr size_t bytes = count * sizeof(int);

// The headers may declare these calls as an older version of the extension had them.
template <typename... Arguments>
cl_int call(const char* name, Arguments... arguments) {
  return extension<cl_int (*)(Arguments...)>(name)(arguments...);
}

class CommandBufferTest : public OpenclTest {
 protected:
  void SetUp() override {
    OpenclTest::SetUp();
    const std::array<cl_properties, 3> properties{
        CL_COMMAND_BUFFER_FLAGS_KHR,
        CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR, 0};
    commands = extension<clCreateCommandBufferKHR_fn>("clCreateCommandBufferKHR")(
        1, &queue, properties.data(), nullptr);
    append = make_kernel(
        "kernel void k(global int* p, int digit) { p[get_global_id(0)] = p[get_global_id(0)] * 10 "
        "+ digit; }");
  }

  void TearDown() override {
    EXPECT_OK(call("clReleaseCommandBufferKHR", commands));
    OpenclTest::TearDown();
  }

  cl_int record(const char* name, auto... arguments) {
    return call(name, commands, nullptr, nullptr, arguments..., 0U, nullptr, nullptr, nullptr);
  }
  cl_mutable_command_khr record_append() {
    cl_mutable_command_khr handle = nullptr;
    EXPECT_OK(call("clCommandNDRangeKernelKHR", commands, nullptr, nullptr, append, 1U, nullptr,
                   &count, nullptr, 0U, nullptr, nullptr, &handle));
    return handle;
  }
  cl_int finalize() { return call("clFinalizeCommandBufferKHR", commands); }
  cl_int run(cl_event after = nullptr, cl_event* event = nullptr) {
    return call("clEnqueueCommandBufferKHR", 1U, &queue, commands, after != nullptr ? 1U : 0U,
                after != nullptr ? &after : nullptr, event);
  }
  cl_int update(const opencl::DispatchConfig& config) {
    const void* configs = &config;
    return call("clUpdateMutableCommandsKHR", commands, 1U, &opencl::DispatchConfig::type,
                &configs);
  }

  cl_command_buffer_khr commands = nullptr;
  cl_kernel append = nullptr;
};

TEST_P(CommandBufferTest, CommandsRunInOrderEachTime) {
  cl_mem work = make_buffer(std::vector<int>(count));
  cl_mem total = make_buffer(std::vector<int>(count));
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  cl_mem image = make(clCreateImage2D, context, 0, &format, 2, 2, 0, nullptr);
  const std::array<size_t, 3> origin{};
  const std::array<size_t, 3> column{1, 2, 1};
  cl_int4 color{{9}};
  int pattern = 1;
  EXPECT_OK(record("clCommandFillBufferKHR", work, &pattern, sizeof pattern, size_t{0}, bytes));
  EXPECT_OK(record("clCommandFillImageKHR", image, &color, origin.data(), column.data()));
  EXPECT_OK(record("clCommandBarrierWithWaitListKHR"));
  EXPECT_OK(record("clCommandCopyImageToBufferKHR", image, work, origin.data(), column.data(),
                   sizeof(int)));
  for (const auto& [buffer, digit] : {std::pair{work, 2}, {work, 3}, {total, 4}}) {
    set_arguments(append, buffer, digit);
    record_append();
  }
  pattern = color.s[0] = 0;
  EXPECT_OK(finalize());
  for (int round = 0; round < 6; ++round) {
    EXPECT_OK(run());
    EXPECT_THAT(read(work), ElementsAre(123, 923, 923, 123));
  }
  EXPECT_THAT(read(total), Each(444444));
}

// On a GPU the fill works on the device's copy, and the kernel on the host's.
TEST_P(CommandBufferTest, SharedMemoryMovesBetweenCommands) {
  auto* words = static_cast<uintptr_t*>(clSVMAlloc(context, 0, count * sizeof(uintptr_t), 0));
  append = make_kernel("kernel void k(global ulong* p) { p[get_global_id(0)] += (ulong)p; }");
  const uintptr_t one = 1;
  EXPECT_OK(record("clCommandSVMMemFillKHR", words, &one, sizeof one, count * sizeof one));
  EXPECT_OK(clSetKernelArgSVMPointer(append, 0, words));
  record_append();
  EXPECT_OK(finalize());
  for (int round = 0; round < 5; ++round) EXPECT_OK(run());
  std::vector<uintptr_t> seen(count);
  EXPECT_OK(clEnqueueSVMMemcpy(queue, CL_TRUE, seen.data(), words, count * sizeof one, 0, nullptr,
                               nullptr));
  EXPECT_THAT(seen, Each(reinterpret_cast<uintptr_t>(words) + 1));
}

TEST_P(CommandBufferTest, AnUpdateLeavesEarlierRunsAsTheyWere) {
  cl_mem buffer = make_buffer(std::vector<int>(count));
  set_arguments(append, buffer, 1);
  cl_mutable_command_khr launch = record_append();
  EXPECT_OK(finalize());
  cl_event gate = make(clCreateUserEvent, context);
  for (int round = 0; round < 4; ++round) EXPECT_OK(run(gate));

  const int digit = 2;
  const size_t half = count / 2;
  const cl_mutable_dispatch_arg_khr argument{1, sizeof digit, &digit};
  EXPECT_OK(update({.command = launch,
                    .num_args = 1,
                    .arg_list = &argument,
                    .global_work_offset = &half,
                    .global_work_size = &half}));
  EXPECT_OK(run());
  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(buffer), ElementsAre(1111, 1111, 11112, 11112));
}

TEST_P(CommandBufferTest, AFailedUpdateChangesNothing) {
  cl_mem buffer = make_buffer(std::vector<int>(count));
  cl_mutable_command_khr launch = record_append();
  EXPECT_OK(finalize());
  const std::array digits{5, 6};
  std::array<cl_mutable_dispatch_arg_khr, 2> arguments{
      {{1, sizeof(int), &digits[0]}, {0, sizeof buffer, &buffer}}};
  EXPECT_EQ(run(), CL_INVALID_OPERATION);
  EXPECT_OK(update({.command = launch, .num_args = 2, .arg_list = arguments.data()}));
  arguments[0].arg_value = &digits[1];
  arguments[1].arg_size = 3;
  EXPECT_EQ(update({.command = launch, .num_args = 2, .arg_list = arguments.data()}),
            CL_INVALID_ARG_SIZE);
  EXPECT_OK(run());
  EXPECT_THAT(read(buffer), Each(5));
}

TEST_P(CommandBufferTest, AnotherQueueTimesAllTheCommands) {
  cl_mem buffer = make_buffer(std::vector<int>(count));
  append = make_kernel(
      "kernel void k(global int* p, int n) { for (int i = 0; i < n; ++i) atomic_inc(p); }");
  for (const int turns : {20000, 0}) {
    set_arguments(append, buffer, turns);
    record_append();
  }
  EXPECT_OK(finalize());
  queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
  for (int round = 1; round <= 4; ++round) {
    cl_event* event = new_event();
    EXPECT_OK(run(nullptr, event));
    EXPECT_EQ(read(buffer)[0], round * 80000);
    EXPECT_GT(query<cl_ulong>(clGetEventProfilingInfo, *event, CL_PROFILING_COMMAND_END),
              query<cl_ulong>(clGetEventProfilingInfo, *event, CL_PROFILING_COMMAND_START) + 20000);
  }
}

TEST_P(CommandBufferTest, AnOutOfOrderQueueKeepsTheOrderWhileItsGateOpens) {
  constexpr size_t links = 1000;
  cl_mem chain = make_buffer(std::vector<int>(links + 1));
  for (size_t at = 0; at < links * sizeof(int); at += sizeof(int)) {
    EXPECT_OK(record("clCommandCopyBufferKHR", chain, chain, at, at + sizeof(int), sizeof(int)));
  }
  EXPECT_OK(finalize());
  for (int round = 1; round <= 8; ++round) {
    queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    EXPECT_OK(run());  // The first run on a queue takes too long to begin.
    EXPECT_OK(clFinish(queue));
    EXPECT_OK(
        clEnqueueWriteBuffer(queue, chain, CL_TRUE, 0, sizeof round, &round, 0, nullptr, nullptr));
    cl_event gate = make(clCreateUserEvent, context);
    const std::jthread opener([=] {
      std::this_thread::sleep_for(std::chrono::microseconds(500 * round));
      EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
    });
    EXPECT_OK(run(gate));
    EXPECT_OK(clFinish(queue));
    EXPECT_EQ(read(chain).back(), round);
  }
}

TEST_P(CommandBufferTest, MistakesAreRefused) {
  const cl_sync_point_khr unknown = 1;
  EXPECT_EQ(call("clCommandBarrierWithWaitListKHR", commands, nullptr, nullptr, 1U, &unknown,
                 nullptr, nullptr),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  cl_mem buffer = make_buffer({1});
  EXPECT_EQ(record("clCommandCopyBufferKHR", buffer, buffer, size_t{0}, size_t{0}, bytes),
            CL_INVALID_VALUE);
  EXPECT_EQ(run(), CL_INVALID_OPERATION);
  EXPECT_OK(finalize());
  EXPECT_EQ(finalize(), CL_INVALID_OPERATION);
  EXPECT_EQ(record("clCommandBarrierWithWaitListKHR"), CL_INVALID_OPERATION);
  EXPECT_EQ(update({}), CL_INVALID_MUTABLE_COMMAND_KHR);
  EXPECT_EQ(call("clFinalizeCommandBufferKHR", queue), CL_INVALID_COMMAND_BUFFER_KHR);
}

PLAIT_ON_EVERY_OPENCL_DEVICE(CommandBufferTest);

}  // namespace
}  // namespace plait::test
