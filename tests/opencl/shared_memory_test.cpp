#include <atomic>
#include <thread>

#include "opencl/opencl_test.hpp"

namespace plait::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr size_t count = 64;
constexpr size_t bytes = count * sizeof(int);

const std::string add_one = "kernel void k(global int* p) { p[get_global_id(0)] += 1; }";
const std::string add_through =
    "typedef struct { global int* target; } Link;"
    "kernel void k(global Link* link) { link->target[get_global_id(0)] += 10; }";

class SharedMemoryTest : public OpenclTest {
 protected:
  template <typename T = int>
  T* allocate(cl_svm_mem_flags flags = 0, size_t size = bytes) {
    return static_cast<T*>(clSVMAlloc(context, flags, size, 0));
  }

  void map(void* pointer, size_t size = bytes) {
    EXPECT_OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, pointer, size, 0, nullptr,
                              nullptr));
  }
  void unmap(void* pointer) { EXPECT_OK(clEnqueueSVMUnmap(queue, pointer, 0, nullptr, nullptr)); }
  void fill(void* pointer, int value, size_t size = bytes) {
    EXPECT_OK(clEnqueueSVMMemFill(queue, pointer, &value, sizeof value, size, 0, nullptr, nullptr));
  }
  cl_int copy(void* to, const void* from, size_t size) {
    return clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, size, 0, nullptr, nullptr);
  }
  std::vector<int> values_at(const void* pointer) {
    std::vector<int> values(count);
    EXPECT_OK(copy(values.data(), pointer, bytes));
    return values;
  }

  cl_kernel run_on(const std::string& source, const void* pointer, size_t items = count) {
    cl_kernel kernel = make_kernel(source);
    EXPECT_OK(clSetKernelArgSVMPointer(kernel, 0, pointer));
    EXPECT_OK(launch(kernel, {items}));
    return kernel;
  }

  bool shares_system_memory() {
    return (query<cl_bitfield>(clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES) &
            CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
  }
};

TEST_P(SharedMemoryTest, CoarseMemoryIsCurrentWhileMapped) {
  int* values = allocate();
  map(values);
  std::fill_n(values, count, 5);
  unmap(values);
  fill(values + 1, 7, sizeof(int));
  run_on(add_one, values + 1, 2);
  map(values);
  EXPECT_THAT(std::vector(values, values + 4), ElementsAre(5, 8, 6, 5));
  unmap(values);
}

TEST_P(SharedMemoryTest, KernelsFollowPointersBetweenAllocations) {
  int* values = allocate();
  auto* link = allocate<int*>();
  fill(values, 1);
  EXPECT_OK(copy(link, &values, sizeof values));
  run_on(add_one, values);
  cl_kernel follow = make_kernel(add_through);
  EXPECT_OK(clSetKernelArgSVMPointer(follow, 0, link));
  EXPECT_OK(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof values, &values));
  EXPECT_OK(launch(follow, {count}));
  run_on(add_one, values);
  EXPECT_THAT(values_at(values), Each(13));
}

TEST_P(SharedMemoryTest, AKernelSeesTheHostsAddresses) {
  auto* words = allocate<uintptr_t>();
  run_on("kernel void k(global ulong* p) { *p = (ulong)p; }", words + 3, 1);
  map(words);
  EXPECT_EQ(words[3], reinterpret_cast<uintptr_t>(words + 3));
  unmap(words);
}

TEST_P(SharedMemoryTest, FineMemoryNeedsNoMapAndCanBackABuffer) {
  int* values = allocate(CL_MEM_SVM_FINE_GRAIN_BUFFER);
  std::fill_n(values, count, 2);
  cl_mem buffer = make(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 2 * sizeof(int), values + 1);
  EXPECT_TRUE(query<cl_bool>(clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
  cl_kernel kernel = run_on(add_one, values);
  set_arguments(kernel, buffer);
  EXPECT_OK(launch(kernel, {2}));
  EXPECT_OK(clFinish(queue));
  EXPECT_THAT(std::vector(values, values + 4), ElementsAre(3, 4, 4, 3));
}

TEST_P(SharedMemoryTest, OnlyTheCpuReachesSystemMemory) {
  std::vector<int> values(count + 1);
  const int four = 4;
  const cl_int code =
      clEnqueueSVMMemFill(queue, &values[1], &four, sizeof four, bytes, 0, nullptr, nullptr);
  if (!shares_system_memory()) {
    EXPECT_EQ(code, CL_INVALID_VALUE);
    return;
  }
  int* link = &values[1];
  run_on(add_through, &link);
  EXPECT_OK(clFinish(queue));
  EXPECT_EQ(values[0], 0);
  EXPECT_THAT(std::vector(values.begin() + 1, values.end()), Each(14));
}

TEST_P(SharedMemoryTest, AnArgumentCanChangeThroughAnotherPointer) {
  struct Node {
    int* target;
    int value;
  };
  auto* node = allocate<Node>(CL_MEM_SVM_FINE_GRAIN_BUFFER);
  *node = {&node->value, 0};
  cl_mem out = make_buffer({0});
  cl_kernel kernel = make_kernel(R"(
    typedef struct { global int* target; int value; } Node;
    kernel void k(const global Node* node, global int* out, int turns) {
      int sum = 0;
      for (int turn = 0; turn < turns; ++turn) { *node->target = turn; sum += node->value; }
      *out = sum;
    })");
  const int turns = 30000;
  EXPECT_OK(clSetKernelArgSVMPointer(kernel, 0, node));
  EXPECT_OK(clSetKernelArg(kernel, 1, sizeof out, &out));
  EXPECT_OK(clSetKernelArg(kernel, 2, sizeof turns, &turns));
  EXPECT_OK(launch(kernel, {1}));
  EXPECT_THAT(read(out), ElementsAre(turns / 2 * (turns - 1)));
}

TEST_P(SharedMemoryTest, APointerToTheEndBelongsToItsAllocation) {
  constexpr size_t length = 1024;
  int* values = allocate(0, length * sizeof(int));
  allocate(0, length * sizeof(int));
  fill(values, 0);
  cl_kernel kernel = make_kernel(R"(
    kernel void k(global int* start, global int* end) { end[-1024] = 1 + (start + 1024 == end); })");
  EXPECT_OK(clSetKernelArgSVMPointer(kernel, 0, values));
  EXPECT_OK(clSetKernelArgSVMPointer(kernel, 1, values + length));
  EXPECT_OK(launch(kernel, {1}));
  EXPECT_EQ(values_at(values)[0], 2);
}

TEST_P(SharedMemoryTest, ABlockingFreeWaitsOnlyForHeldCommandsThatMayUseTheMemory) {
  const auto allocate_on_device = extension<clDeviceMemAllocINTEL_fn>("clDeviceMemAllocINTEL");
  const auto free = extension<clMemBlockingFreeINTEL_fn>("clMemBlockingFreeINTEL");
  void* unused = allocate_on_device(context, device, nullptr, bytes, 0, nullptr);
  void* used = allocate_on_device(context, device, nullptr, bytes, 0, nullptr);
  fill(used, 3);
  cl_event gate = make(clCreateUserEvent, context);
  std::vector<int> values(count);
  EXPECT_OK(clEnqueueSVMMemcpy(queue, CL_FALSE, values.data(), used, bytes, 1, &gate, nullptr));
  std::atomic<bool> has_freed = false;
  const std::jthread opener([&] {
    EXPECT_TRUE(eventually([&] { return has_freed.load(); }));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    clSetUserEventStatus(gate, CL_COMPLETE);
  });
  EXPECT_OK(free(context, unused));
  has_freed = true;
  EXPECT_OK(free(context, used));
  EXPECT_THAT(values, Each(3));
}

TEST_P(SharedMemoryTest, IndirectAccessLeavesTheAllocationsOfOtherDevicesAlone) {
  const auto allocate_on_device = extension<clDeviceMemAllocINTEL_fn>("clDeviceMemAllocINTEL");
  cl_kernel slow = make_kernel(R"(
    kernel void k(global int* p) {
      for (int turn = 0; turn < 200000; ++turn) atomic_inc(p);
    })");
  cl_kernel indirect = make_kernel("kernel void k(global int* p) { if (p) *p = (size_t)p; }");
  const cl_bool yes = CL_TRUE;
  EXPECT_OK(clSetKernelExecInfo(indirect, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
                                sizeof yes, &yes));
  EXPECT_OK(clSetKernelArgSVMPointer(indirect, 0, nullptr));
  void* counter = allocate_on_device(context, device, nullptr, bytes, 0, nullptr);
  EXPECT_OK(clSetKernelArgSVMPointer(slow, 0, counter));
  for (cl_device_id other : all_devices()) {
    cl_command_queue elsewhere = make(clCreateCommandQueue, context, other, 0);
    EXPECT_OK(clEnqueueTask(elsewhere, indirect, 0, nullptr, nullptr));
    EXPECT_OK(clFinish(elsewhere));
    fill(counter, 0);
    EXPECT_OK(launch(slow, {1}));
    EXPECT_OK(clEnqueueTask(elsewhere, indirect, 0, nullptr, nullptr));
    EXPECT_OK(clFinish(elsewhere));
    EXPECT_EQ(values_at(counter)[0], 200000);
  }
}

TEST_P(SharedMemoryTest, DeviceAllocationsAreReachedIndirectlyAndFromEveryQueue) {
  const auto allocate_on_device = extension<clDeviceMemAllocINTEL_fn>("clDeviceMemAllocINTEL");
  const auto allocate_on_host = extension<clHostMemAllocINTEL_fn>("clHostMemAllocINTEL");
  const auto describe = extension<clGetMemAllocInfoINTEL_fn>("clGetMemAllocInfoINTEL");
  const auto free = extension<clMemBlockingFreeINTEL_fn>("clMemBlockingFreeINTEL");
  auto* values = static_cast<int*>(allocate_on_device(context, device, nullptr, bytes, 0, nullptr));
  auto* link = static_cast<int**>(allocate_on_host(context, nullptr, sizeof values, 0, nullptr));
  *link = values;
  EXPECT_EQ(query<void*>(describe, context, values + 5, CL_MEM_ALLOC_BASE_PTR_INTEL), values);
  EXPECT_EQ(query<cl_uint>(describe, context, link, CL_MEM_ALLOC_TYPE_INTEL),
            CL_MEM_TYPE_HOST_INTEL);

  fill(values, 0);
  cl_kernel follow = make_kernel(add_through);
  const cl_bool yes = CL_TRUE;
  EXPECT_OK(clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
                                sizeof yes, &yes));
  EXPECT_OK(clSetKernelArgSVMPointer(follow, 0, link));
  int expected = 0;
  for (int round = 0; round < 2; ++round) {
    for (cl_device_id reader : all_devices()) {
      EXPECT_OK(launch(follow, {count}));
      EXPECT_OK(clFinish(queue));
      cl_command_queue own = std::exchange(queue, make(clCreateCommandQueue, context, reader, 0));
      EXPECT_THAT(values_at(values), Each(expected += 10));
      queue = own;
    }
  }
  EXPECT_EQ(free(context, values + 1), CL_INVALID_VALUE);
  EXPECT_OK(free(context, values));
  EXPECT_EQ(query<cl_uint>(describe, context, values, CL_MEM_ALLOC_TYPE_INTEL),
            CL_MEM_TYPE_UNKNOWN_INTEL);
}

TEST_P(SharedMemoryTest, BuffersCanHaveAddresses) {
  const std::array<cl_mem_properties, 3> properties{CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
  std::vector<int> values(count, 1);
  cl_mem buffer = make(clCreateBufferWithProperties, context, properties.data(),
                       CL_MEM_COPY_HOST_PTR, bytes, values.data());
  const std::vector devices = all_devices();
  cl_ulong address = query_list<cl_ulong>(clGetMemObjectInfo, buffer, CL_MEM_DEVICE_ADDRESS_EXT)
                         .at(std::ranges::find(devices, device) - devices.begin());
  cl_kernel follow = make_kernel(add_through);
  set_arguments(follow,
                make(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof address, &address));
  EXPECT_OK(
      clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, sizeof address, &address));
  EXPECT_OK(launch(follow, {count}));
  cl_kernel direct = make_kernel(add_one);
  const auto set =
      extension<cl_int (*)(cl_kernel, cl_uint, cl_ulong)>("clSetKernelArgDevicePointerEXT");
  EXPECT_OK(set(direct, 0, address + sizeof(int)));
  EXPECT_OK(launch(direct, {1}));
  values.assign(count, 11);
  values[1] = 12;
  EXPECT_EQ(read(buffer), values);
}

TEST_P(SharedMemoryTest, AQueuedFreeWaitsItsTurn) {
  void* pointer = allocate();
  std::atomic<void*> freed = nullptr;
  const auto note = [](cl_command_queue, cl_uint, void** pointers, void* place) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    *static_cast<std::atomic<void*>*>(place) = *pointers;
  };
  cl_event gate = make(clCreateUserEvent, context);
  EXPECT_OK(clEnqueueSVMFree(queue, 1, &pointer, +note, &freed, 1, &gate, nullptr));
  EXPECT_EQ(freed, nullptr);
  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_OK(clFinish(queue));
  EXPECT_EQ(freed, pointer);
}

TEST_P(SharedMemoryTest, MistakesAreRefused) {
  EXPECT_EQ(allocate(CL_MEM_SVM_ATOMICS), nullptr);
  EXPECT_EQ(allocate(0, 0), nullptr);
  EXPECT_EQ(clSVMAlloc(context, 0, bytes, 3), nullptr);
  int* values = allocate();
  EXPECT_EQ(copy(values, values + 1, 8), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(values + 1, allocate(), bytes), CL_INVALID_VALUE);
  EXPECT_THAT(last_message, HasSubstr("256 bytes at offset 4 reach past the end"));
  EXPECT_EQ(refusal(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, bytes + 1, values),
            CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(clSetKernelArgSVMPointer(make_kernel("kernel void k(long x) {}"), 0, values),
            CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clGetMemObjectInfo(make_buffer({1}), CL_MEM_DEVICE_ADDRESS_EXT, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
}

PLAIT_ON_EVERY_OPENCL_DEVICE(SharedMemoryTest);

}  // namespace
}  // namespace plait::test
