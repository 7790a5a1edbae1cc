#include "opencl/opencl_test.hpp"

namespace plait::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Size3 = std::array<size_t, 3>;

using BufferTest = OpenclTest;
PLAIT_ON_EVERY_OPENCL_DEVICE(BufferTest);

const char* const increment = "kernel void k(global int* x) { x[get_global_id(0)] += 1; }";

TEST_P(BufferTest, WritesCopiesAndFillsAtOffsets) {
  cl_mem a = make_buffer(counting(8));
  cl_mem b = make_buffer(std::vector(8, -1));
  const std::array values{20, 21};
  EXPECT_OK(clEnqueueWriteBuffer(queue, a, CL_FALSE, 4, 8, values.data(), 0, nullptr, nullptr));
  EXPECT_OK(clEnqueueCopyBuffer(queue, a, b, 4, 0, 12, 0, nullptr, nullptr));
  EXPECT_OK(clEnqueueFillBuffer(queue, b, values.data(), 8, 16, 16, 0, nullptr, nullptr));
  EXPECT_THAT(read(b), ElementsAre(20, 21, 3, -1, 20, 21, 20, 21));
}

TEST_P(BufferTest, RefusesBadCreation) {
  int host = 0;
  const auto create = [&](cl_mem_flags flags, size_t size, void* pointer) {
    return refusal(clCreateBuffer, context, flags, size, pointer);
  };
  EXPECT_EQ(create(0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(create(0, SIZE_MAX, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(create(0, 4, &host), CL_INVALID_HOST_PTR);
  EXPECT_EQ(create(CL_MEM_COPY_HOST_PTR, 4, nullptr), CL_INVALID_HOST_PTR);
  EXPECT_EQ(create(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(create(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, &host), CL_INVALID_VALUE);
}

TEST_P(BufferTest, RefusesBadTransfersAndSaysWhy) {
  cl_mem buffer = make_buffer(counting(4), CL_MEM_HOST_READ_ONLY);
  std::array<int, 4> host{};
  EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 12, 8, &host, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_THAT(last_message, HasSubstr("8 bytes at offset 12 reach past the end of the buffer (16"));
  EXPECT_EQ(
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 8, SIZE_MAX - 4, &host, 0, nullptr, nullptr),
      CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, &host, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
  EXPECT_EQ(
      refusal(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 4, 0, nullptr, nullptr),
      CL_INVALID_OPERATION);
  EXPECT_EQ(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 8, 0, nullptr, nullptr),
            CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(clEnqueueFillBuffer(queue, buffer, &host, 3, 0, 3, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueFillBuffer(queue, buffer, &host, 4, 2, 4, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueUnmapMemObject(queue, buffer, &host, 0, nullptr, nullptr), CL_INVALID_VALUE);
  cl_context other = make(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  cl_mem foreign = make(clCreateBuffer, other, 0, 4, nullptr);
  EXPECT_EQ(clEnqueueCopyBuffer(queue, buffer, foreign, 0, 0, 4, 0, nullptr, nullptr),
            CL_INVALID_CONTEXT);
  EXPECT_EQ(read(buffer), counting(4));
}

TEST_P(BufferTest, ASubBufferIsAWindowOnItsParent) {
  cl_mem parent = make_buffer(counting(96), CL_MEM_HOST_READ_ONLY);
  cl_mem part = make_sub_buffer(parent, 128, 8);
  cl_kernel kernel = make_kernel(increment);
  set_arguments(kernel, part);
  EXPECT_OK(launch(kernel, {2}));
  EXPECT_THAT(read(part), ElementsAre(33, 34));
  std::vector<int> expected = counting(96);
  expected[32] = 33;
  expected[33] = 34;
  EXPECT_EQ(read(parent), expected);
  EXPECT_EQ(query<size_t>(clGetMemObjectInfo, part, CL_MEM_OFFSET), 128);
  EXPECT_EQ(query<cl_mem>(clGetMemObjectInfo, part, CL_MEM_ASSOCIATED_MEMOBJECT), parent);
  EXPECT_EQ(query<cl_mem_flags>(clGetMemObjectInfo, part, CL_MEM_FLAGS),
            CL_MEM_HOST_READ_ONLY | CL_MEM_COPY_HOST_PTR);
  EXPECT_EQ(clEnqueueCopyBuffer(queue, part, parent, 0, 132, 8, 0, nullptr, nullptr),
            CL_MEM_COPY_OVERLAP);

  const auto create = [&](cl_mem from, cl_mem_flags flags, cl_buffer_region region) {
    return refusal(clCreateSubBuffer, from, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
  };
  EXPECT_EQ(create(part, 0, {0, 4}), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(create(parent, 0, {4, 4}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_EQ(create(parent, 0, {0, 0}), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(create(parent, 0, {256, 256}), CL_INVALID_VALUE);
  EXPECT_EQ(create(parent, CL_MEM_HOST_WRITE_ONLY, {0, 4}), CL_INVALID_VALUE);
}

TEST_P(BufferTest, CopiesRectangles) {
  cl_mem cube = make_buffer(counting(27));  // 3 by 3 by 3.
  const Size3 zero{0, 0, 0};
  const Size3 inner{4, 1, 1};
  const Size3 box{8, 2, 2};
  std::array<int, 8> host{};
  EXPECT_OK(clEnqueueReadBufferRect(queue, cube, CL_TRUE, inner.data(), zero.data(), box.data(), 12,
                                    36, 0, 0, host.data(), 0, nullptr, nullptr));
  EXPECT_THAT(host, ElementsAre(13, 14, 16, 17, 22, 23, 25, 26));

  cl_mem square = make_buffer(counting(9));
  const Size3 column{4, 3, 1};
  const Size3 third{8, 0, 0};
  EXPECT_OK(clEnqueueWriteBufferRect(queue, square, CL_FALSE, zero.data(), zero.data(),
                                     column.data(), 12, 0, 8, 0, host.data(), 0, nullptr, nullptr));
  const auto copy_within = [&](const Size3& to, const Size3& region, size_t pitch) {
    return clEnqueueCopyBufferRect(queue, square, square, zero.data(), to.data(), region.data(),
                                   pitch, 0, pitch, 0, 0, nullptr, nullptr);
  };
  EXPECT_OK(copy_within(third, column, 12));  // The columns interleave, but do not overlap.
  EXPECT_THAT(read(square), ElementsAre(13, 1, 13, 16, 4, 16, 22, 7, 22));
  EXPECT_EQ(copy_within({4, 1, 0}, {8, 2, 1}, 12), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy_within(third, {4, 4, 1}, 12), CL_INVALID_VALUE);
  EXPECT_EQ(copy_within(third, {4, 0, 1}, 12), CL_INVALID_VALUE);
  EXPECT_EQ(copy_within(third, column, 2), CL_INVALID_VALUE);
  EXPECT_EQ(copy_within(third, column, size_t{1} << 63), CL_INVALID_VALUE);
}

TEST_P(BufferTest, MapsForWritingAndReading) {
  cl_kernel kernel = make_kernel(increment);
  for (const cl_mem_flags flags : {0, CL_MEM_ALLOC_HOST_PTR}) {
    cl_mem buffer = make_buffer(counting(4), flags);
    const auto map = [&](cl_map_flags access, size_t offset) {
      return static_cast<int*>(clEnqueueMapBuffer(queue, buffer, CL_TRUE, access, offset, 8, 0,
                                                  nullptr, nullptr, nullptr));
    };
    int* written = map(CL_MAP_WRITE_INVALIDATE_REGION, 4);
    written[0] = written[1] = 50;
    EXPECT_EQ(query<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
    EXPECT_OK(clEnqueueUnmapMemObject(queue, buffer, written, 0, nullptr, nullptr));
    set_arguments(kernel, buffer);
    EXPECT_OK(launch(kernel, {4}));
    int* seen = map(CL_MAP_READ, 8);
    EXPECT_THAT(std::vector(seen, seen + 2), ElementsAre(51, 4));
    EXPECT_OK(clEnqueueUnmapMemObject(queue, buffer, seen, 0, nullptr, nullptr));
    EXPECT_EQ(query<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 0);
  }
}

TEST_P(BufferTest, MapsIntoTheUsersMemoryHoweverItIsAligned) {
  cl_kernel kernel = make_kernel(increment);
  for (const size_t skipped : {0, 1}) {
    std::vector host(64 + skipped, 5);
    cl_mem buffer = make(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 256, &host[skipped]);
    set_arguments(kernel, buffer);
    EXPECT_OK(launch(kernel, {64}));
    void* mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 256, 0, nullptr,
                                      nullptr, nullptr);
    EXPECT_EQ(mapped, &host[skipped]);
    EXPECT_EQ(std::ranges::count(host, 6), 64);
    EXPECT_OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr));
    EXPECT_OK(clFinish(queue));
  }
}

TEST_P(BufferTest, ContentsFollowKernelsAroundAllDevices) {
  constexpr size_t count = 1 << 20;
  cl_mem buffer = make_buffer(std::vector(count, 0));
  cl_kernel kernel = make_kernel(increment);
  set_arguments(kernel, buffer);
  cl_event* last = new_event();
  EXPECT_OK(
      clEnqueueMigrateMemObjects(queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr, last));
  for (int round = 0; round < 3; ++round) {
    for (cl_device_id next : all_devices()) {
      cl_event* before = std::exchange(last, new_event());
      EXPECT_OK(clEnqueueNDRangeKernel(make(clCreateCommandQueue, context, next, 0), kernel, 1,
                                       nullptr, &count, nullptr, 1, before, last));
    }
  }
  EXPECT_OK(clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, 1, last, nullptr));
  EXPECT_THAT(read(buffer), Each(static_cast<int>(3 * all_devices().size())));
}

}  // namespace
}  // namespace plait::test
