// The features of kernels in which the host has a part.
#include "opencl/opencl_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class LanguageTest : public OpenclTest {
 protected:
  cl_program build(const std::string& source, const char* options = "-cl-std=CL3.0") {
    cl_program program = make_program(source);
    EXPECT_OK(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr)) << last_message;
    return program;
  }

  std::vector<int> run(cl_program program, const char* name, size_t results) {
    cl_kernel kernel = make(clCreateKernel, program, name);
    cl_mem out = make_buffer(std::vector<int>(results));
    set_arguments(kernel, out);
    EXPECT_OK(launch(kernel, {1}));
    return read(out);
  }

  size_t ask(cl_kernel kernel, cl_kernel_sub_group_info name, std::vector<size_t> input = {}) {
    return query<size_t>(clGetKernelSubGroupInfo, kernel, device, name,
                         input.size() * sizeof(size_t), input.data());
  }
};
PLAIT_ON_EVERY_OPENCL_DEVICE(LanguageTest);

TEST_P(LanguageTest, VariablesBelongToTheProgramAndLastBetweenLaunches) {
  const std::string source = R"(
    int table[100] = {1, 2, 3};
    long zeros[3];
    constant char word[] = "abc";
    struct { char tag; global int* place; constant char* text; } links = {7, table + 2, word + 1};
    global int* constant fixed = table + 1;
    kernel void change(global int* out) {
      static int calls = 10;
      *out = ++calls;
      *links.place += 5, ++zeros[2], ++*fixed;
    }
    kernel void show(global int* out) {
      out[0] = table[1], out[1] = table[2], out[2] = zeros[2], out[3] = links.tag + *links.text;
    })";
  cl_program program = build(source, "-cl-std=CL2.0");
  EXPECT_THAT(run(program, "change", 1), ElementsAre(11));
  EXPECT_THAT(run(program, "change", 1), ElementsAre(12));
  EXPECT_THAT(run(program, "show", 4), ElementsAre(4, 13, 2, 7 + 'b'));
  EXPECT_THAT(run(build(source), "show", 4), ElementsAre(2, 3, 0, 7 + 'b'));
  EXPECT_GE(query<size_t>(clGetProgramBuildInfo, program, device,
                          CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE),
            448);

  cl_program huge = make_program("char big[1ul << 50]; kernel void k() { big[0] = 1; }");
  EXPECT_EQ(clBuildProgram(huge, 0, nullptr, "-cl-std=CL3.0", nullptr, nullptr),
            CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(last_message, HasSubstr("variables take"));
}

TEST_P(LanguageTest, AllKernelsAgreeOnWhereVariablesPoint) {
  cl_program program = build(R"(
    constant int table[] = {1, 2, 3}, other[] = {4, 5};
    const int fixed[] = {6, 7};
    constant int* global cursor = table + 1, * global later;
    const global int* global kept;
    constant char* global names[] = {"first", "second"};
    char odd = 1, page __attribute__((aligned(4096))) = 2;
    kernel void change(global int* out) { later = other + 1, kept = fixed + 1, names[0] = "third"; }
    kernel void show(global int* out) {
      out[4] = ((size_t)&page + out[4]) % 4096 + page + odd;
      out[0] = cursor - table, out[1] = later - other, out[2] = kept - fixed;
      out[3] = *cursor + *later + *kept;
      printf("%s %s", names[0], names[1]);
    })");
  run(program, "change", 1);
  testing::internal::CaptureStdout();
  const std::vector<int> results = run(program, "show", 5);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "third second");
  EXPECT_THAT(results, ElementsAre(1, 1, 1, 14, 3));
}

TEST_P(LanguageTest, CxxHasTemplatesLambdasAndConstructors) {
  for (const char* standard : {"-cl-std=CLC++", "-cl-std=CLC++2021"}) {
    cl_program program = build(R"(
      template <typename T> struct Counter {
        Counter(T first) : value(max(first, T(5))) {}
        ~Counter() { value = 0; }
        T next() { return value++; }
        T value;
      };
      constant int starts[] = {9, 3};
      constant int* start = starts + 1;
      Counter<int> shared(*start);
      kernel void k(global int* out) {
        Counter<float> own(8);
        auto twice = [&](auto& counter) { counter.next(); return counter.next(); };
        out[0] = twice(shared), out[1] = twice(own);
      })",
                               standard);
    EXPECT_TRUE(query<cl_bool>(clGetProgramInfo, program, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT));
    EXPECT_THAT(run(program, "k", 2), ElementsAre(6, 9));
    EXPECT_THAT(run(program, "k", 2), ElementsAre(8, 9));
  }
}

TEST_P(LanguageTest, TheLastGroupOfEachAxisMayBeShort) {
  const std::string source = R"(
    kernel void k(global int* out) {
      out += 5 * get_global_linear_id();
      out[0] = work_group_reduce_add(1);
      for (int axis = 0; axis < 3; ++axis) {
        out[1] = 100 * out[1] + get_local_size(axis);
        out[2] = 100 * out[2] + get_enqueued_local_size(axis);
        out[3] = 100 * out[3] + get_num_groups(axis);
        out[4] += get_global_id(axis) - get_group_id(axis) * get_enqueued_local_size(axis) - get_local_id(axis);
      }
    })";
  for (const char* attribute : {"", "__attribute__((reqd_work_group_size(16, 2, 4)))"}) {
    cl_kernel kernel = make(clCreateKernel, build(attribute + source), "k");
    cl_mem out = make_buffer(std::vector<int>(size_t{5} * 37 * 5 * 3));
    set_arguments(kernel, out);
    ASSERT_EQ(launch(kernel, {37, 5, 3}, {16, 2, 4}, {1, 20, 300}), CL_SUCCESS);
    const std::vector<int> results = read(out);
    for (size_t item = 0; item < results.size() / 5; ++item) {
      const int width = item % 37 < 32 ? 16 : 5;
      const int height = item / 37 % 5 < 4 ? 2 : 1;
      ASSERT_THAT(
          std::span(results).subspan(5 * item, 5),
          ElementsAre(width * height * 3, width * 10000 + height * 100 + 3, 160204, 30301, 321))
          << item;
    }
  }
  for (const char* options : {"-cl-std=CL1.2", "-cl-std=CL3.0 -cl-uniform-work-group-size"}) {
    EXPECT_EQ(launch(make(clCreateKernel, build("kernel void k() {}", options), "k"), {5}, {2}),
              CL_INVALID_WORK_GROUP_SIZE);
  }
}

TEST_P(LanguageTest, SubGroupQueriesAgreeWithKernels) {
  cl_program program = build(R"(
    kernel void usual(global int* out) { *out = get_max_sub_group_size(); }
    __attribute__((intel_reqd_sub_group_size(8))) kernel void narrow() {})");
  EXPECT_THAT(run(program, "usual", 1),
              ElementsAre(ask(make(clCreateKernel, program, "usual"),
                              CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, {64})));
  cl_kernel narrow = make(clCreateKernel, program, "narrow");
  EXPECT_EQ(ask(narrow, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL), 8);
  EXPECT_EQ(ask(narrow, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, {5, 5}), 4);
  const size_t three = 3;
  EXPECT_THAT(query_list<size_t>(clGetKernelSubGroupInfo, narrow, device,
                                 CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, sizeof three, &three),
              ElementsAre(24, 1, 1));
  EXPECT_EQ(clGetKernelSubGroupInfo(narrow, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 8,
                                    nullptr, 0, nullptr, nullptr),
            CL_INVALID_VALUE);

  cl_program odd = make_program("__attribute__((intel_reqd_sub_group_size(5))) kernel void k() {}");
  EXPECT_EQ(clBuildProgram(odd, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(last_message, HasSubstr("requires sub-groups of 5"));
}

TEST_P(LanguageTest, IntelsBlocksMoveTheRawBytesOfImages) {
  cl_kernel kernel = make_kernel(R"(
    __attribute__((intel_reqd_sub_group_size(8)))
    kernel void k(read_only image2d_t from, write_only image2d_t to) {
      intel_sub_group_block_write2(to, (int2)(0, -1), intel_sub_group_block_read2(from, (int2)(4, 0)));
    })");
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  std::vector<int> texels = counting(8);
  const auto image = [&] {
    return make(clCreateImage2D, context, CL_MEM_COPY_HOST_PTR, &format, 4, 2, 0, texels.data());
  };
  cl_mem to = image();
  set_arguments(kernel, image(), to);
  EXPECT_OK(launch(kernel, {8}, {8}));
  const std::array<size_t, 3> origin{};
  const std::array<size_t, 3> region{4, 2, 1};
  EXPECT_OK(clEnqueueReadImage(queue, to, CL_TRUE, origin.data(), region.data(), 0, 0,
                               texels.data(), 0, nullptr, nullptr));
  EXPECT_THAT(texels, ElementsAre(5, 6, 7, 7, 4, 5, 6, 7));
}

}  // namespace
}  // namespace plait::test
