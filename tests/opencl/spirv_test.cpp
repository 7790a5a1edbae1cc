// Kernels that are given as SPIR-V.
#include <spirv-tools/libspirv.hpp>

#include "opencl/opencl_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A module with the kernel k(global int* out). Its body has %id, the global id, and %at, which is
// out + id. Where `second` names a type, the kernel also takes %second.
struct Text {
  std::string decorations;
  std::string declarations;
  std::string body;
  std::string second;
  std::string functions;

  std::vector<uint32_t> assemble() const {
    const std::string text = R"(
      OpCapability Addresses OpCapability Kernel OpCapability Linkage OpCapability Int64
      OpCapability Int8 OpCapability GenericPointer OpCapability Groups OpCapability Float16
      OpCapability GroupNonUniformArithmetic OpCapability GroupNonUniformShuffle
      OpCapability ImageBasic OpCapability LiteralSampler
      %std = OpExtInstImport "OpenCL.std"
      OpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %k "k" %ids
      OpDecorate %ids BuiltIn GlobalInvocationId )" +
                             decorations + R"(
      %void = OpTypeVoid %bool = OpTypeBool %char = OpTypeInt 8 0 %int = OpTypeInt 32 0
      %long = OpTypeInt 64 0 %float = OpTypeFloat 32 %long3 = OpTypeVector %long 3
      %global_int = OpTypePointer CrossWorkgroup %int %input = OpTypePointer Input %long3
      %ids = OpVariable %input Input
      %zero = OpConstant %int 0 %one = OpConstant %int 1 %two = OpConstant %int 2 )" +
                             declarations + " %kernel = OpTypeFunction %void %global_int " +
                             second + functions + R"(
      %k = OpFunction %void None %kernel %out = OpFunctionParameter %global_int )" +
                             (second.empty() ? "" : "%second = OpFunctionParameter " + second) + R"(
      %start = OpLabel
      %all_ids = OpLoad %long3 %ids %long_id = OpCompositeExtract %long %all_ids 0
      %id = OpUConvert %int %long_id %at = OpInBoundsPtrAccessChain %global_int %out %long_id )" +
                             body + " OpReturn OpFunctionEnd";
    spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_3);
    tools.SetMessageConsumer(
        [](auto, auto, const auto&, const char* message) { ADD_FAILURE() << message; });
    std::vector<uint32_t> words;
    tools.Assemble(text, &words);
    return words;
  }
};

class SpirvTest : public OpenclTest {
 protected:
  cl_program load(const Text& text) {
    const std::vector<uint32_t> words = text.assemble();
    return make(clCreateProgramWithIL, context, words.data(), words.size() * sizeof(uint32_t));
  }

  std::vector<int> run_built(cl_program program, const auto&... second) {
    cl_kernel kernel = make(clCreateKernel, program, "k");
    cl_mem out = make_buffer({0, 0, 0, 0});
    set_arguments(kernel, out, second...);
    EXPECT_OK(launch(kernel, {4}, {4}));
    return read(out);
  }

  std::vector<int> run(cl_program program, const auto&... second) {
    EXPECT_OK(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr)) << last_message;
    return run_built(program, second...);
  }
};
PLAIT_ON_EVERY_OPENCL_DEVICE(SpirvTest);

TEST_P(SpirvTest, SpecializationConstantsChangeTheNextBuild) {
  const Text text{"OpDecorate %step SpecId 7",
                  "%step = OpSpecConstant %int 3 %double = OpSpecConstantOp %int IMul %step %two",
                  "%product = OpIMul %int %id %double OpStore %at %product"};
  EXPECT_THAT(run(load(text)), ElementsAre(0, 6, 12, 18));
  cl_program program = load(text);
  EXPECT_EQ(query_list<uint32_t>(clGetProgramInfo, program, CL_PROGRAM_IL), text.assemble());
  const int five = 5;
  EXPECT_EQ(clSetProgramSpecializationConstant(program, 8, 4, &five), CL_INVALID_SPEC_ID);
  EXPECT_EQ(clSetProgramSpecializationConstant(program, 7, 2, &five), CL_INVALID_VALUE);
  EXPECT_EQ(clSetProgramSpecializationConstant(make_program(""), 7, 4, &five), CL_INVALID_PROGRAM);
  EXPECT_OK(clSetProgramSpecializationConstant(program, 7, 4, &five));
  EXPECT_THAT(run(program), ElementsAre(0, 10, 20, 30));
}

TEST_P(SpirvTest, FunctionsConversionsAndCollectives) {
  EXPECT_THAT(run(load({"OpDecorate %up FPRoundingMode RTP OpDecorate %small SaturatedConversion",
                        "%hundred = OpConstant %float 100", R"(
      %x = OpConvertUToF %float %id %root = OpExtInst %float %std sqrt %x
      %scaled = OpExtInst %float %std mad %root %hundred %x
      %up = OpConvertFToS %int %scaled %small = OpSConvert %char %up %wide = OpSConvert %int %small
      %sum = OpGroupIAdd %int %two InclusiveScan %wide
      %least = OpExtInst %int %std s_max %sum %one OpStore %at %least)"})),
              ElementsAre(1, 101, 228, 355));
}

TEST_P(SpirvTest, VariablesHaveTheLayoutOfOpenclC) {
  EXPECT_THAT(run(load({"", R"(
      %int3 = OpTypeVector %int 3 %record = OpTypeStruct %char %int3 %global_int
      %global_record = OpTypePointer CrossWorkgroup %record %generic_int = OpTypePointer Generic %int
      %pointer_place = OpTypePointer CrossWorkgroup %global_int
      %counter = OpVariable %global_int CrossWorkgroup %two %tag = OpConstant %char 9
      %numbers = OpConstantComposite %int3 %two %one %zero %four = OpConstant %int 4
      %address = OpSpecConstantOp %global_int InBoundsPtrAccessChain %counter %zero
      %first = OpSpecConstantComposite %record %tag %numbers %address
      %data = OpVariable %global_record CrossWorkgroup %first)",
                        R"(
      %words = OpBitcast %global_int %data %index = OpIAdd %int %id %four
      %word_at = OpPtrAccessChain %global_int %words %index %word = OpLoad %int %word_at
      %link = OpAccessChain %pointer_place %data %two %target = OpLoad %global_int %link
      %anywhere = OpPtrCastToGeneric %generic_int %target
      %old = OpAtomicIAdd %int %anywhere %one %zero %word
      OpControlBarrier %two %two %zero
      %total = OpLoad %int %counter %result = OpIAdd %int %total %word OpStore %at %result)"})),
              ElementsAre(7, 6, 5, 5));
}

TEST_P(SpirvTest, AKernelNeedNotListItsVariables) {
  std::vector<uint32_t> words =
      Text{.declarations = "%kept = OpVariable %global_int CrossWorkgroup %two",
           .body = "%x = OpLoad %int %kept OpStore %at %x"}
          .assemble();
  words[1] = 0x10400;  // The first version that asks for it.
  EXPECT_THAT(
      run(make(clCreateProgramWithIL, context, words.data(), words.size() * sizeof(uint32_t))),
      ElementsAre(2, 2, 2, 2));
}

TEST_P(SpirvTest, AConstantThatAVariableCanPointToHasOneAddress) {
  cl_program program = load({.declarations = R"(
    %constant_int = OpTypePointer UniformConstant %int %link = OpTypeStruct %char %constant_int
    %global_link = OpTypePointer CrossWorkgroup %link
    %table = OpVariable %constant_int UniformConstant %two
    %kept = OpVariable %global_link CrossWorkgroup)"});
  run(program);
  EXPECT_EQ(query<size_t>(clGetProgramBuildInfo, program, device,
                          CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE),
            8 + 16);
}

TEST_P(SpirvTest, SubGroupsHalvesAndSecondResults) {
  EXPECT_THAT(run(load({"", R"(
      %half = OpTypeFloat 16 %global_half = OpTypePointer CrossWorkgroup %half
      %sub_group = OpConstant %int 3 %origin = OpConstant %long 0 %x = OpConstant %float 1025.25)",
                        R"(
      %halves = OpBitcast %global_half %at
      %stored = OpExtInst %void %std vstore_half_r %x %origin %halves RTP
      %rounded = OpExtInst %float %std vload_half %origin %halves
      %fraction = OpExtInst %float %std frexp %rounded %at %exponent = OpLoad %int %at
      %whole = OpConvertFToU %int %rounded %same = OpIAdd %int %whole %exponent
      %other = OpGroupNonUniformShuffleXor %int %sub_group %id %one
      %before = OpGroupNonUniformIAdd %int %sub_group ExclusiveScan %other
      %result = OpIAdd %int %same %before OpStore %at %result)"})),
              ElementsAre(1037, 1038, 1038, 1041));
}

TEST_P(SpirvTest, TakesAPackedStructAndPrints) {
  const Text text{"OpDecorate %pair CPacked", R"(
      %pair = OpTypeStruct %char %int %three = OpConstant %int 3 %string = OpTypeArray %char %three
      %percent = OpConstant %char 37 %d = OpConstant %char 100 %end = OpConstant %char 0
      %letters = OpConstantComposite %string %percent %d %end
      %string_place = OpTypePointer UniformConstant %string
      %char_place = OpTypePointer UniformConstant %char
      %format = OpVariable %string_place UniformConstant %letters)",
                  R"(
      %number = OpCompositeExtract %int %second 1 %first = OpBitcast %char_place %format
      %status = OpExtInst %int %std printf %first %number OpStore %at %number)",
                  "%pair"};
  testing::internal::CaptureStdout();
  const std::vector<int> results = run(load(text), std::array<uint8_t, 5>{9, 2, 1, 0, 0});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "258258258258");
  EXPECT_THAT(results, testing::Each(258));
}

TEST_P(SpirvTest, SamplesAnImage) {
  const Text text{"", R"(
      %image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly %sampler = OpTypeSampler
      %sampled = OpTypeSampledImage %image %int2 = OpTypeVector %int 2 %int4 = OpTypeVector %int 4
      %edge = OpConstantSampler %sampler ClampToEdge 0 Nearest %level = OpConstant %float 0)",
                  R"(
      %pair = OpSampledImage %sampled %second %edge %place = OpCompositeConstruct %int2 %id %one
      %color = OpImageSampleExplicitLod %int4 %pair %place Lod %level
      %size = OpImageQuerySizeLod %int2 %second %zero %width = OpCompositeExtract %int %size 0
      %red = OpCompositeExtract %int %color 0 %result = OpIMul %int %red %width OpStore %at %result)",
                  "%image"};
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  cl_mem image =
      make(clCreateImage2D, context, CL_MEM_COPY_HOST_PTR, &format, 3, 2, 0, counting(6).data());
  EXPECT_THAT(run(load(text), image), ElementsAre(9, 12, 15, 15));
}

TEST_P(SpirvTest, LinksWithOpenclC) {
  const Text caller{
      .decorations = R"(OpDecorate %cube LinkageAttributes "cube" Import)",
      .declarations = "%unary = OpTypeFunction %int %int",
      .body = "%result = OpFunctionCall %int %cube %id OpStore %at %result",
      .functions =
          " %cube = OpFunction %int None %unary %x = OpFunctionParameter %int OpFunctionEnd"};
  const std::array objects{load(caller), make_program("int cube(int x) { return x * x * x; }")};
  EXPECT_EQ(clBuildProgram(objects[0], 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(last_message, HasSubstr("undefined function 'cube'"));
  for (cl_program object : objects) {
    EXPECT_OK(clCompileProgram(object, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
  }
  EXPECT_THAT(
      run_built(make(clLinkProgram, context, 0, nullptr, "", 2, objects.data(), nullptr, nullptr)),
      ElementsAre(0, 1, 8, 27));
}

TEST_P(SpirvTest, RefusesWhatIsNotValid) {
  const std::vector<uint32_t> words = Text{"", "", "OpStore %at %long_id"}.assemble();
  for (const size_t bytes : {size_t{0}, size_t{3}, size_t{8}, words.size() * sizeof(uint32_t)}) {
    EXPECT_EQ(refusal(clCreateProgramWithIL, context, words.data(), bytes), CL_INVALID_VALUE);
  }
  EXPECT_THAT(last_message, HasSubstr("not valid SPIR-V"));
  cl_program unsound =
      load({"", "%odd = OpSpecConstantOp %int ConvertPtrToU %two", "OpStore %at %odd"});
  EXPECT_EQ(clBuildProgram(unsound, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(last_message, HasSubstr("OpConvertPtrToU has the wrong type"));
}

}  // namespace
}  // namespace plait::test
