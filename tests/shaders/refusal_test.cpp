// Input that is wrong, or beyond what Plait compiles.
#include "compiler/shader.hpp"
#include "shaders/shader_test.hpp"
#include "support/errors.hpp"

namespace plait::test {
namespace {

using compiler::ShaderUse;

auto building(const Words& spirv, const std::vector<Specialization>& constants = {},
              ShaderUse use = ShaderUse::Compile) {
  return [=] { return compiler::build_shader(spirv, constants, use); };
}

Words valid() {
  return compile_shader("BUFFER(0, float, o); void main() { o[ID] = o[ID + 1] * 2; }");
}

// Capabilities come right after the header.
Words with_capability(uint32_t capability) {
  Words spirv = valid();
  spirv.insert(spirv.begin() + 5, {0x00020011, capability});
  return spirv;
}

TEST(Refusal, WhatIsNotSpirv) {
  EXPECT_THAT(building({}), fails_with(ErrorKind::InvalidBinary, "SPIR-V header"));
  EXPECT_THAT(building(Words(20, 1)), fails_with(ErrorKind::InvalidBinary, "SPIR-V header"));
}

TEST(Refusal, EveryTruncation) {
  for (Words spirv = valid(); !spirv.empty();) {
    spirv.pop_back();
    ASSERT_THAT(building(spirv), fails_with(ErrorKind::InvalidBinary, "SPIR-V")) << spirv.size();
  }
}

TEST(Refusal, ADamagedWordIsRefusedOrHarmless) {
  const Words whole = valid();
  size_t refused = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    Words spirv = whole;
    ++spirv[at];
    try {
      building(spirv)();
    } catch (const Error& error) {
      EXPECT_NE(error.kind(), ErrorKind::Internal) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, whole.size() / 2);
}

TEST(Refusal, ACapabilityIsNamedButMayBeForwarded) {
  const Words spirv = with_capability(41);
  EXPECT_THAT(building(spirv), fails_with(ErrorKind::Unsupported, "capability SparseResidency"));
  EXPECT_EQ(building(spirv, {}, ShaderUse::Forward)()->spirv, spirv);
  EXPECT_THAT(building(with_capability(60000)),
              fails_with(ErrorKind::Unsupported, "capability 60000"));
}

TEST(Refusal, DescriptorsThatPlaitCannotBind) {
  EXPECT_THAT(building(compile_shader(R"(
                  layout(binding = 0) uniform sampler2D picture; BUFFER(1, vec4, o);
                  void main() { o[0] = texelFetch(picture, ivec2(0), 0); })")),
              fails_with(ErrorKind::Unsupported, "'picture', OpTypeSampledImage"));
  EXPECT_THAT(building(compile_shader(R"(layout(binding = 0) buffer Block { float x; } many[2];
                                         void main() { many[ID].x = 1; })")),
              fails_with(ErrorKind::Unsupported, "array of descriptors ('many')"));
}

TEST(Refusal, ALocalSizeGivenAsAFloat) {
  const auto bytes = std::bit_cast<std::array<std::byte, 4>>(64.0F);
  EXPECT_THAT(building(compile_shader("layout(local_size_x_id = 0) in; void main() {}"),
                       {{0, {bytes.begin(), bytes.end()}}}),
              fails_with(ErrorKind::InvalidArgument, "must be given as an integer"));
}

TEST(Refusal, AnArraysLengthGivenAsAFloat) {
  const auto bytes = std::bit_cast<std::array<std::byte, 4>>(4.0F);
  EXPECT_THAT(building(compile_shader(R"(layout(constant_id = 0) const int length = 1;
                                         void main() { float row[length]; row[ID] = 1; })"),
                       {{0, {bytes.begin(), bytes.end()}}}, ShaderUse::Forward),
              fails_with(ErrorKind::InvalidArgument, "'row' would have 1082130432 elements"));
}

TEST(Refusal, HugeVariables) {
  EXPECT_THAT(building(compile_shader("shared float big[1 << 29]; void main() { big[ID] = 1; }")),
              fails_with(ErrorKind::OutOfResources, "'big' takes 2147483648 bytes"));
  EXPECT_THAT(building(compile_shader("void main() { float big[1 << 24]; big[ID] = 1; }")),
              fails_with(ErrorKind::OutOfResources, "67108864 bytes"));
}

TEST(Glsl, AnErrorNamesItsFileAndLine) {
  EXPECT_THAT([] { compiler::compile_glsl({"bad.comp", "#version 450\nvoid main() { x = 1; }"}); },
              fails_with(ErrorKind::BuildFailed, "bad.comp:2: 'x'"));
}

TEST(Glsl, AByteOrderMarkAndCarriageReturnsChangeNothing) {
  EXPECT_EQ(compiler::compile_glsl({"a.comp", "\xEF\xBB\xBF#version 450\r\nvoid main() {}\r\n"}),
            compiler::compile_glsl({"a.comp", "#version 450\nvoid main() {}"}));
}

TEST(Glsl, AFileMayFollowAPrefixAndEndInANull) {
  using namespace std::string_literals;
  EXPECT_EQ(compiler::compile_glsl({"a.comp", "#version 450\n\uFEFFvoid main() {}\0"s}),
            compiler::compile_glsl({"a.comp", "#version 450\nvoid main() {}"}));
}

TEST(Glsl, NestingDoesNotDependOnTheCallersStack) {
  constexpr size_t terms = 100'000;
  std::string sum = "x";
  for (size_t term = 1; term < terms; ++term) sum += "+x";
  EXPECT_GT(compile_shader("void main() { uint x = ID; x = " + sum + "; }").size(), terms);
}

TEST(Spirv, MayHaveEitherByteOrder) {
  Words swapped = valid();
  for (uint32_t& word : swapped) word = __builtin_bswap32(word);
  EXPECT_EQ(building(swapped)()->bitcode, building(valid())()->bitcode);
}

}  // namespace
}  // namespace plait::test
