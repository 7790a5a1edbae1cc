#include "base/files.hpp"
#include "opencl/opencl_test.hpp"
#include "support/scratch_folder.hpp"

namespace plait::test {
namespace {

using testing::HasSubstr;
using Binary = std::vector<unsigned char>;

class ProgramTest : public OpenclTest {
 protected:
  cl_int build(cl_program program, const char* options = nullptr) {
    return clBuildProgram(program, 1, &device, options, nullptr, nullptr);
  }

  cl_program compiled(const std::string& source) {
    cl_program program = make_program(source);
    EXPECT_OK(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
    return program;
  }

  std::string log_of(cl_program program) {
    return query_text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
  }

  Binary binary_of(cl_program program) {
    const auto devices = query_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    const size_t index = std::ranges::find(devices, device) - devices.begin();
    Binary binary(query_list<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES).at(index));
    std::vector<unsigned char*> places(devices.size());
    places[index] = binary.data();
    EXPECT_OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, places.size() * sizeof(void*),
                               places.data(), nullptr));
    return binary;
  }

  cl_program from_binary(const Binary& binary) {
    const size_t size = binary.size();
    const unsigned char* bytes = binary.data();
    return make(clCreateProgramWithBinary, context, 1, &device, &size, &bytes, nullptr);
  }

  // What the kernel k of a built program stores.
  int result_of(cl_program program) {
    cl_kernel kernel = clCreateKernel(program, "k", nullptr);
    cl_mem out = make_buffer({0});
    set_arguments(kernel, out);
    EXPECT_OK(launch(kernel, {1}));
    EXPECT_OK(clReleaseKernel(kernel));
    return read(out).front();
  }

  static constexpr const char* store_value = "kernel void k(global int* out) { *out = VALUE; }";
};

PLAIT_ON_EVERY_OPENCL_DEVICE(ProgramTest);

TEST_P(ProgramTest, JoinsStringsWithAndWithoutLengths) {
  std::array strings{"kernel void k(global int* out) ", "{ *out = 4;CUT", "2; }"};
  const std::array<size_t, 3> lengths{0, 10, 5};  // The last counts its terminator.
  cl_program program = make(clCreateProgramWithSource, context, 3, strings.data(), lengths.data());
  EXPECT_EQ(query_text(clGetProgramInfo, program, CL_PROGRAM_SOURCE),
            "kernel void k(global int* out) { *out = 42; }");
  EXPECT_OK(build(program));
  EXPECT_EQ(result_of(program), 42);
}

TEST_P(ProgramTest, CanBeBuiltAgainUnlessItHasKernels) {
  cl_program program = make_program(store_value);
  EXPECT_EQ(refusal(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_OK(build(program, "-DVALUE=1"));
  EXPECT_EQ(result_of(program), 1);
  EXPECT_OK(build(program, "-DVALUE=2"));
  EXPECT_EQ(result_of(program), 2);
  EXPECT_EQ(query_text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS),
            "-DVALUE=2");
  EXPECT_EQ(refusal(clCreateKernel, program, "other"), CL_INVALID_KERNEL_NAME);
  make(clCreateKernel, program, "k");
  EXPECT_EQ(build(program, "-DVALUE=3"), CL_INVALID_OPERATION);
}

TEST_P(ProgramTest, AFailedBuildLeavesALogAndCallsBack) {
  cl_program program = make_program("\nkernel void k() { missing = 1; }");
  int calls = 0;
  const auto count = [](cl_program, void* counter) { ++*static_cast<int*>(counter); };
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", count, &calls), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(calls, 1);
  EXPECT_THAT(log_of(program), HasSubstr("program.cl:2:"));
  EXPECT_THAT(last_message, HasSubstr("missing"));
  EXPECT_EQ(query<cl_build_status>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS),
            CL_BUILD_ERROR);
  EXPECT_EQ(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, 0, nullptr, nullptr),
            CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(build(make_program(""), "-no-such-option"), CL_INVALID_BUILD_OPTIONS);
  EXPECT_EQ(build(make_program("int f(); kernel void k(global int* x) { *x = f(); }")),
            CL_BUILD_PROGRAM_FAILURE);
}

TEST_P(ProgramTest, ListsAndCreatesAllKernels) {
  cl_program program = make_program("kernel void a() {} void helper() {} kernel void b() {}");
  EXPECT_OK(build(program));
  EXPECT_EQ(query_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "a;b");
  std::array<cl_kernel, 2> kernels{};
  EXPECT_EQ(clCreateKernelsInProgram(program, 1, kernels.data(), nullptr), CL_INVALID_VALUE);
  EXPECT_OK(clCreateKernelsInProgram(program, 2, kernels.data(), nullptr));
  for (cl_kernel kernel : kernels) release_later(kernel);
  EXPECT_EQ(query_text(clGetKernelInfo, kernels[1], CL_KERNEL_FUNCTION_NAME), "b");
}

TEST_P(ProgramTest, InlinePtxBuildsOnlyForNvidia) {
  cl_program program = make_program(R"(
      kernel void k(global int* out) { int x; asm("mov.u32 %0, 7;" : "=r"(x)); *out = x; })");
  if (query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID) == 0x10DE) {
    EXPECT_OK(build(program));
    EXPECT_EQ(result_of(program), 7);
  } else {
    EXPECT_EQ(build(program), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_THAT(log_of(program), HasSubstr("inline PTX"));
  }
}

TEST_P(ProgramTest, CompilesWithHeadersAndLinksThroughASavedLibrary) {
  cl_program header = make_program("int twice(int x);");
  const char* header_name = "lib/twice.h";
  cl_program user =
      make_program("#include \"lib/twice.h\"\nkernel void k(global int* x) { *x = twice(21); }");
  EXPECT_OK(
      clCompileProgram(user, 0, nullptr, nullptr, 1, &header, &header_name, nullptr, nullptr));
  cl_program object = compiled("int twice(int x) { return 2 * x; }");
  cl_program library = from_binary(binary_of(
      make(clLinkProgram, context, 0, nullptr, "-create-library", 1, &object, nullptr, nullptr)));
  EXPECT_EQ(query<cl_uint>(clGetProgramBuildInfo, library, device, CL_PROGRAM_BINARY_TYPE),
            CL_PROGRAM_BINARY_TYPE_LIBRARY);
  const std::array inputs{user, library};
  EXPECT_EQ(
      result_of(make(clLinkProgram, context, 1, &device, "", 2, inputs.data(), nullptr, nullptr)),
      42);
}

TEST_P(ProgramTest, AFailedLinkStillGivesAProgramWithALog) {
  cl_program object = compiled("int absent(); kernel void k(global int* x) { *x = absent(); }");
  cl_int code = CL_SUCCESS;
  cl_program linked = clLinkProgram(context, 0, nullptr, "", 1, &object, nullptr, nullptr, &code);
  release_later(linked);
  EXPECT_EQ(code, CL_LINK_PROGRAM_FAILURE);
  EXPECT_THAT(log_of(linked), HasSubstr("absent"));
  EXPECT_EQ(refusal(clLinkProgram, context, 0, nullptr, "-bad", 1, &object, nullptr, nullptr),
            CL_INVALID_LINKER_OPTIONS);
  const std::array inputs{object, make_program("")};
  EXPECT_EQ(refusal(clLinkProgram, context, 0, nullptr, "", 2, inputs.data(), nullptr, nullptr),
            CL_INVALID_OPERATION);
}

TEST_P(ProgramTest, OnRequestTheLogSaysWhereACpuNeedsGathersMasksOrScalarCode) {
  cl_program program = make_program(R"(kernel void k(global int* a, global int* b, global int* at) {
    const int i = get_global_id(0);
    if (b[i] > 0)
      a[i] = b[at[i]] + b[100 * i];
  }
  kernel void spin(global volatile int* flag) { while (flag[get_global_id(0)]); })");
  EXPECT_OK(build(program));
  EXPECT_EQ(log_of(program), "");
  EXPECT_OK(build(program, "-cl-plait-remarks"));
  const bool is_cpu =
      query<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU;
  for (const char* remark :
       {"cl:3:[0-9]+: remark: a mask", "cl:4:14: remark: a gather.*no constant",
        "cl:4:25: remark: a gather.*400 bytes apart",
        "spin:\nprogram.cl:6:[0-9]+: remark: scalar code.*may wait"}) {
    EXPECT_EQ(testing::Value(log_of(program), testing::ContainsRegex(remark)), is_cpu)
        << remark << "\n"
        << log_of(program);
  }
}

TEST_P(ProgramTest, ABinaryStaysTheSameAndIsRefusedOnceDamaged) {
  cl_program program = make_program(store_value);
  EXPECT_OK(build(program, "-DVALUE=5"));
  const Binary binary = binary_of(program);
  EXPECT_EQ(result_of(program), 5);
  EXPECT_EQ(binary_of(program), binary);

  Binary flipped = binary;
  flipped[flipped.size() / 2] ^= 1;
  for (const Binary& damaged : {flipped, Binary(binary.begin(), binary.end() - 1), Binary{1}}) {
    const size_t size = damaged.size();
    const unsigned char* bytes = damaged.data();
    cl_int status = CL_SUCCESS;
    EXPECT_EQ(refusal(clCreateProgramWithBinary, context, 1, &device, &size, &bytes, &status),
              CL_INVALID_BINARY);
    EXPECT_EQ(status, CL_INVALID_BINARY);
  }
  const size_t huge = SIZE_MAX;
  const unsigned char* bytes = binary.data();
  EXPECT_EQ(refusal(clCreateProgramWithBinary, context, 1, &device, &huge, &bytes, nullptr),
            CL_INVALID_BINARY);
}

TEST_P(ProgramTest, ABinaryForTheCpuBringsMachineCode) {
  cl_program program = make_program(store_value);
  EXPECT_OK(build(program, "-DVALUE=5"));
  const Binary binary = binary_of(program);
  cl_device_type type = 0;
  EXPECT_OK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr));
  const bool has_object_file =
      std::string(binary.begin(), binary.end()).find("\177ELF") != std::string::npos;
  EXPECT_TRUE(has_object_file || type != CL_DEVICE_TYPE_CPU);
}

TEST_P(ProgramTest, ABinaryFromAnotherProcessRunsOnEveryDevice) {
  // The other process runs this test anew, with a cache of its own, and inherits the path.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const ScratchFolder folder;
  setenv("TEST_BINARY_PATH", (folder / "program.bin").c_str(), 0);
  const std::string path = std::getenv("TEST_BINARY_PATH");
  const auto save = [&] {
    cl_program program = make_program(store_value);
    build(program, "-DVALUE=6");
    const Binary binary = binary_of(program);
    replace_file(path, std::as_bytes(std::span(binary)));
    std::exit(0);
  };
  EXPECT_EXIT(save(), testing::ExitedWithCode(0), "");
  unsetenv("TEST_BINARY_PATH");

  const std::string saved(as_text(read_file(path)));
  for (cl_device_id other : all_devices()) {
    device = other;
    queue = make_queue(0);
    cl_program program = from_binary({saved.begin(), saved.end()});
    EXPECT_OK(build(program));
    EXPECT_EQ(result_of(program), 6);
  }
}

}  // namespace
}  // namespace plait::test
