#include <numeric>

#include "compiler/shader.hpp"
#include "device/vulkan_bench.hpp"

namespace plait::test {
namespace {

using testing::Each;
using testing::ElementsAre;

const std::string data_and_value = R"(
  layout(binding = 0) buffer Data { uint data[]; };
  layout(push_constant) uniform Push { uint value; };)";

using VulkanShaders = VulkanTest;
PLAIT_ON_VULKAN(VulkanShaders);

// Each invocation marks its own element, if all its ids agree with one another.
std::string marker(const Size3& local, const Size3& groups) {
  return data_and_value +
         fmt::format(R"(
    layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;
    const uvec3 groups = uvec3({});)",
                     local[0], local[1], local[2], fmt::join(groups, ", ")) +
         R"(
    uint flatten(uvec3 id, uvec3 size) { return (id.z * size.y + id.y) * size.x + id.x; }
    void main() {
      bool agree = gl_NumWorkGroups == groups && gl_WorkGroupID.y < groups.y &&
          gl_GlobalInvocationID == gl_WorkGroupID * gl_WorkGroupSize + gl_LocalInvocationID &&
          gl_LocalInvocationIndex == flatten(gl_LocalInvocationID, gl_WorkGroupSize);
      atomicAdd(data[flatten(gl_GlobalInvocationID, groups * gl_WorkGroupSize)], agree ? 1 : 100);
    })";
}

TEST_P(VulkanShaders, EachInvocationRunsOnceWhateverTheGrid) {
  constexpr uint32_t runs = 4;  // The later ones merge groups of one.
  constexpr size_t margin = 300;
  for (const auto& [local, groups] :
       std::vector<std::pair<Size3, Size3>>{{{1, 1, 1}, {200'003, 1, 1}},
                                            {{1, 1, 1}, {37, 19, 11}},
                                            {{4, 2, 1}, {5, 3, 2}},
                                            {{2, 1, 2}, {65'537, 1, 1}},
                                            {{1, 2, 1}, {1, 2, 66'001}}}) {
    TestShader shader(device(), marker(local, groups));
    const size_t count = volume(local) * volume(groups);
    const auto data = zeros(count + margin);
    for (uint32_t run = 0; run < runs; ++run) stream->submit(shader.on({data.get()}, groups));
    Words expected(count, runs);
    expected.resize(count + margin);
    EXPECT_TRUE(words(*data) == expected) << testing::PrintToString(groups);
  }
}

TEST_P(VulkanShaders, NewerSpirvIsRegroupedToo) {
  std::vector<uint32_t> spirv = compiler::compile_glsl(
      {"ids.comp", "#version 450\nvoid main() { uint id = gl_GlobalInvocationID.x; }"});
  spirv[1] = 0x10400;  // From 1.4 on, an entry point must list its private variables.
  TestShader shader(device(), spirv, {});
  EXPECT_TRUE(stream->wait(stream->submit(shader.on({}, {1, 70'000, 1})), Stream::forever));
}

TEST_P(VulkanShaders, GroupsOfOneStayApartWhereThatShows) {
  const std::string head =
      "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
      "#define ID gl_GlobalInvocationID.x\n" +
      data_and_value;
  for (const char* body : {"shared uint own; void main() { own = ID; barrier(); data[ID] = own; }",
                           "void main() { data[ID] = subgroupAdd(ID); }"}) {
    TestShader shader(device(), head + body);
    Words expected(5000);
    std::iota(expected.begin(), expected.end(), 0);
    const auto data = zeros(expected.size());
    for (int run = 0; run < 4; ++run) stream->submit(shader.on({data.get()}, {5000, 1, 1}));
    EXPECT_TRUE(words(*data) == expected) << body;
  }
}

TEST_P(VulkanShaders, AChainRunsInOrderSubmittedOrReplayed) {
  TestShader shader(device(), R"(
    layout(local_size_x = 32) in;
    layout(binding = 0) readonly buffer From { uint from[]; };
    layout(binding = 1) writeonly buffer To { uint to[]; };
    layout(push_constant) uniform Push { uint value; };
    void main() { to[gl_GlobalInvocationID.x] = 3 * from[255 - gl_GlobalInvocationID.x] + value; })");
  const std::array sides{zeros(256), zeros(256)};
  const auto link = [&](uint32_t value) {
    return shader.on({sides[value % 2].get(), sides[1 - value % 2].get()}, {8, 1, 1}, value);
  };
  const auto end = device().make_timestamp();
  const auto recording = device().prepare(std::vector<Command>{link(7), WriteTimestamp{end.get()}});
  uint32_t expected = 0;
  for (uint32_t value = 0; value < 600; value += 2) {
    stream->submit(link(value));
    const bool replays = value % 100 == 0;
    replays ? stream->replay(*recording) : stream->submit(link(value + 1));
    expected = 3 * (3 * expected + value) + (replays ? 7 : value + 1);
  }
  EXPECT_THAT(words(*sides[0]), Each(expected));
  EXPECT_GT(end->nanoseconds(), 0);
}

TEST_P(VulkanShaders, HeldWorkRunsWithNobodyWaiting) {
  TestShader shader(device(), data_and_value + "void main() { data[0] = value; }");
  const auto flag = memory_with(device(), *stream, Bytes(4), MemoryKind::Host);
  const Tick tick = stream->submit(shader.on({flag.get()}, {1, 1, 1}, 5));
  const std::atomic_ref word(*reinterpret_cast<uint32_t*>(flag->host_address()));
  EXPECT_TRUE(eventually([&] { return word == 5; }));
  stream->wait(tick, Stream::forever);
}

TEST_P(VulkanShaders, AnOverrunHarmsNothing) {
  TestShader shader(device(), data_and_value + R"(
    layout(local_size_x = 64) in;
    void main() { data[gl_GlobalInvocationID.x] = data.length(); })");
  const std::array buffers{zeros(10), zeros(10), zeros(10)};
  stream->submit(shader.on({buffers[1].get()}, {5000, 1, 1}));
  EXPECT_THAT(words(*buffers[0]), Each(0));
  EXPECT_THAT(words(*buffers[1]), Each(10));
  EXPECT_THAT(words(*buffers[2]), Each(0));
}

TEST_P(VulkanShaders, ConstantsSetsAndFeaturesNeedNoSetUp) {
  const auto constant = [](uint32_t id, auto value) {
    const ByteView bytes = object_bytes(value);
    return Specialization{id, {bytes.begin(), bytes.end()}};
  };
  TestShader shader(device(), R"(
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const bool adds = false;
    layout(constant_id = 2) const uint kept = 100;
    layout(set = 0, binding = 3) uniform Scale { uint scale; };
    layout(set = 2, binding = 1) buffer Small { uint8_t small[]; };
    void main() {
      uint i = gl_LocalInvocationID.x;
      small[i] = uint8_t(double(i) * scale + (adds ? kept : 0));
    })",
                    {constant(0, uint64_t{3}), constant(1, true), constant(9, 1.5F)});
  const auto scale = zeros(50'000);
  const auto small = zeros(1);
  stream->submit(Fill{scale.get(), 0, 4, object_bytes(uint32_t{2})});
  stream->submit(shader.on({scale.get(), small.get()}, {1, 1, 1}));
  EXPECT_THAT(contents<uint8_t>(*stream, *small), ElementsAre(100, 102, 104, 0));
}

TEST_P(VulkanShaders, ImagesAreCopiedAndBound) {
  TestShader shader(device(), R"(
    layout(binding = 0, rgba8ui) uniform uimage2D image;
    void main() {
      ivec2 at = ivec2(gl_GlobalInvocationID);
      imageStore(image, at, imageLoad(image, at).wzyx);
    })");
  const ImageShape shape{401, 300, 4, ChannelType::Uint8};  // Larger than one part of a copy.
  const std::array images{device().allocate_image(shape), device().allocate_image(shape)};
  Bytes pixels = random_bytes(shape.bytes());
  stream->submit(upload(pixels, *images[0]));
  stream->submit(shader.on({images[0].get()}, {shape.width, shape.height, 1}));
  stream->submit(Copy{{images[0].get()}, {images[1].get()}, {shape.bytes(), 1, 1}});
  const Bytes result = contents(*stream, *images[1]);
  for (auto pixel = pixels.begin(); pixel != pixels.end(); pixel += 4)
    std::reverse(pixel, pixel + 4);
  EXPECT_TRUE(result == pixels);

  const auto buffer = zeros(4);
  EXPECT_THAT([&] { stream->submit(shader.on({buffer.get()}, {1, 1, 1})); },
              fails_with(ErrorKind::InvalidArgument, "needs an image at binding 0"));
  EXPECT_THAT([&] { device().allocate_image({1 << 20, 1, 1}); },
              fails_with(ErrorKind::Unsupported, "1048576 x 1 is too large"));
}

TEST_P(VulkanShaders, WhatTheDeviceCannotDoIsNamed) {
  const auto fails_to_load = [&](const std::string& glsl, ErrorKind kind, const std::string& text) {
    EXPECT_THAT([&] { TestShader(device(), glsl); }, fails_with(kind, text));
  };
  fails_to_load("layout(local_size_x = 128, local_size_y = 128) in; void main() {}",
                ErrorKind::OutOfResources, "16384 invocations in a group");
  fails_to_load("shared uint all[1000000]; void main() { all[0] = 1; }", ErrorKind::OutOfResources,
                "4000000 bytes of shared memory");
  fails_to_load("layout(push_constant) uniform P { uint p[500]; }; void main() { uint x = p[0]; }",
                ErrorKind::OutOfResources, "2000 bytes of push constants");
  fails_to_load("layout(set = 60, binding = 0) buffer B { uint b; }; void main() { b = 1; }",
                ErrorKind::OutOfResources, "61 descriptor sets");
  if (device().info().vendor == "Mesa") {
    fails_to_load(
        "#extension GL_NV_cooperative_matrix : require\n"
        "#extension GL_KHR_memory_scope_semantics : require\n"
        "void main() { fcoopmatNV<32, gl_ScopeSubgroup, 16, 8> matrix; matrix[0] = 1; }",
        ErrorKind::Unsupported, "the capability CooperativeMatrixNV");
  }
  EXPECT_THAT([&] { SimpleKernel(device(), ""); },
              fails_with(ErrorKind::Unsupported, "only shaders"));

  TestShader shader(device(), data_and_value + "void main() { data[0] = value; }");
  const auto data = zeros(1);
  EXPECT_THAT([&] { stream->submit(shader.on({}, {1, 1, 1})); },
              fails_with(ErrorKind::InvalidArgument, "needs a buffer at binding 0"));
  EXPECT_THAT([&] { stream->submit(shader.on({data.get()}, {1 << 20, 1 << 20, 1})); },
              fails_with(ErrorKind::OutOfResources, "1099511627776 groups"));
  stream->submit(shader.on({data.get()}, {1, 1, 1}, 6));
  EXPECT_THAT(words(*data), ElementsAre(6));
}

}  // namespace
}  // namespace plait::test
