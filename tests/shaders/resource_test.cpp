// Buffers and their layouts, constants, and the built-in inputs.
#include "compiler/shader.hpp"
#include "shaders/shader_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;

class Resources : public ShaderTest {
 protected:
  // Each float tells where it lies.
  const Floats places = tabulate(128, [](uint32_t at) { return static_cast<float>(at); });
};

TEST_P(Resources, GroupsOfOneRunBeyondVulkansLimitOnCounts) {
  const Words in = tabulate(70001, [](uint32_t at) { return at * 7; });
  Words out(in.size());
  run(R"(BUFFER(0, uint, a); BUFFER(1, uint, b);
         void main() { b[gl_WorkGroupID.x] = a[ID] + gl_NumWorkGroups.x; })",
      in.size(), {in, out});
  EXPECT_EQ(out, tabulate(in.size(), [](uint32_t at) { return at * 7 + 70001; }));
}

TEST_P(Resources, InputsDescribeAThreeDimensionalGrid) {
  Words out(size_t{6} * 6 * 4);
  run(R"(layout(local_size_x = 3, local_size_y = 2, local_size_z = 2) in;
         BUFFER(0, uint, o);
         void main() {
           const uvec3 g = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize;
           const bool adds_up = gl_WorkGroupID * gl_WorkGroupSize + gl_LocalInvocationID == g;
           o[(g.z * size.y + g.y) * size.x + g.x] = adds_up ? gl_LocalInvocationIndex + 1 : 0;
         })",
      {2, 3, 2}, {out});
  EXPECT_EQ(out, tabulate(out.size(), [](uint32_t at) {
              return at / 36 % 2 * 6 + at / 6 % 2 * 3 + at % 3 + 1;
            }));
}

TEST_P(Resources, BlocksFollowTheirLayouts) {
  const auto read = [&](const std::string& kind) {
    Floats out(7);
    run("struct Part { float x; vec3 v; };\n" + kind + R"( In {
          float head; float list[2]; Part parts[2]; mat3 by_column; layout(row_major) mat2x3 by_row;
        };
        BUFFER(1, float, o);
        void main() {
          const uint one = ID + 1;
          const mat2x3 whole = by_row;
          o[0] = list[one]; o[1] = parts[one].x; o[2] = parts[one].v[one];
          o[3] = by_column[one][2]; o[4] = by_row[one][2]; o[5] = whole[0][1];
          o[6] = dot(by_row[one], vec3(1));
        })",
        1, {places, out});
    return out;
  };
  EXPECT_THAT(read("layout(binding = 0, std140) uniform"), ElementsAre(8, 20, 25, 34, 49, 44, 135));
  EXPECT_THAT(read("layout(binding = 0, std430) buffer"), ElementsAre(2, 12, 17, 26, 37, 34, 105));
  EXPECT_THAT(read("layout(binding = 0, scalar) buffer"), ElementsAre(2, 7, 9, 16, 25, 22, 69));
}

TEST_P(Resources, StoresLeavePaddingAlone) {
  Floats out(12, -1);
  run(R"(layout(binding = 0) buffer Out { layout(row_major) mat2 m; vec3 list[]; };
         void main() { list[ID] = vec3(5, 6, 7) + ID; if (ID == 0) m = mat2(1, 2, 3, 4); })",
      2, {out});
  EXPECT_THAT(out, ElementsAre(1, 3, 2, 4, 5, 6, 7, -1, 6, 7, 8, -1));
}

TEST_P(Resources, LengthFollowsFromTheBoundSize) {
  const std::string source = R"(
      layout(binding = 0) buffer In { vec4 head; vec2 rest[]; }; BUFFER(1, int, o);
      void main() { o[0] = rest.length(); })";
  Ints out(1);
  run(source, 1, {Floats(11), out});
  EXPECT_EQ(out[0], 3);
  run(source, 1, {Floats(2), out});
  EXPECT_EQ(out[0], 0);
}

TEST_P(Resources, BlocksMayShareABinding) {
  Words data{0, 0x04030201};
  run(R"(BUFFER(0, uint, words); BUFFER(0, uint8_t, bytes);
         void main() { words[1] += 0x100; words[0] = bytes[5]; })",
      1, {data});
  EXPECT_THAT(data, ElementsAre(3, 0x04030301));
}

TEST_P(Resources, LargeCompositesAreCopiedWhole) {
  Floats out(200);
  run(R"(struct Big { float head; float list[99]; };
         layout(binding = 0) buffer In { Big big; }; BUFFER(1, Big, o);
         float last(Big it) { return it.list[98]; }
         void main() { Big copy = big; copy.list[ID] = last(copy); o[ID] = copy; })",
      2, {places, out});
  EXPECT_EQ(out, tabulate(200, [](uint32_t at) { return at == 1 || at == 102 ? 99.F : at % 100; }));
}

TEST_P(Resources, PushConstantsOfMixedTypes) {
  Floats out(2);
  run(R"(layout(push_constant) uniform Push { float scale; int16_t low, high; uint list[2]; };
         BUFFER(0, float, o);
         void main() { o[ID] = scale * list[ID] + low * high; })",
      2, {out, 0.5F, 0xFFFE0003U, 10U, 30U});
  EXPECT_THAT(out, ElementsAre(-1, 9));
}

TEST_P(Resources, SpecializationConstantsAreRawBytes) {
  specialize(0, 2.0F);
  specialize(1, 1.5F);
  specialize(2, 1U);
  specialize(4, 0.25);
  specialize(77, 5U);
  Words out(5);
  run(R"(layout(constant_id = 0) const uint bits = 0; layout(constant_id = 1) const float real = 0;
         layout(constant_id = 2) const bool flag = false; layout(constant_id = 3) const int kept = 9;
         layout(constant_id = 4) const double wide = 0;
         const uint64_t derived = uint64_t(bits) * (flag ? 8ul : 1ul) + uint64_t(kept % 4);
         BUFFER(0, uint, o);
         void main() {
           o[0] = bits; o[1] = uint(real * 2); o[2] = kept; o[3] = uint(1 / wide);
           o[4] = uint(derived >> 32) + uint(derived) * 10;
         })",
      1, {out});
  EXPECT_THAT(out, ElementsAre(0x40000000, 3, 9, 4, 12));
}

TEST_P(Resources, SpecializationSetsTheLocalSizeAndArrays) {
  specialize(0, 24U);
  Words out(48);
  run(R"(layout(local_size_x_id = 0) in;
         shared uint seen[gl_WorkGroupSize.x]; BUFFER(0, uint, o);
         void main() {
           seen[gl_LocalInvocationIndex] = ID;
           barrier();
           o[ID] = seen[seen.length() - 1 - gl_LocalInvocationIndex];
         })",
      2, {out});
  EXPECT_EQ(out, tabulate(48, [](uint32_t at) { return at / 24 * 24 + 23 - at % 24; }));
}

TEST_P(Resources, SpecializationMayEmptyAnArray) {
  specialize(0, 0U);
  Words out(1);
  run(R"(layout(constant_id = 0) const uint count = 4; shared uint list[count]; BUFFER(0, uint, o);
         void main() { o[0] = 7; for (uint i = 0; i < count; ++i) o[0] += list[i]; })",
      1, {out});
  EXPECT_EQ(out[0], 7);
}

TEST_P(Resources, DeviceAddressesAreFollowed) {
  // Only a kernel can tell where memory is. This one makes three nodes, and then their address.
  const auto linker = compiler::build_opencl({"link.cl", R"(
      kernel void link(global ulong* p) {
        p[0] = (ulong)(p + 4); p[1] = 1 | 2ul << 32;
        p[2] = 0;              p[3] = 10 | 20ul << 32;
        p[4] = (ulong)(p + 2); p[5] = 100 | 200ul << 32;
        p[6] = (ulong)p;
      })"},
                                             "");
  std::array<uint64_t, 7> nodes{};
  const std::unique_ptr<Memory> memory = device().allocate(sizeof nodes, MemoryKind::Device);
  const std::unique_ptr<Code> code = device().load(*linker.module, 0, {});
  const std::unique_ptr<Stream> stream = device().make_stream();
  const Binding binding{0, memory.get(), 0, sizeof nodes};
  stream->submit(Dispatch{code.get(), {}, Bytes(sizeof(uint64_t)), {&binding, 1}});
  const Place host{.host = reinterpret_cast<std::byte*>(nodes.data())};
  stream->wait(stream->submit(Copy{{memory.get()}, host, {sizeof nodes, 1, 1}}), Stream::forever);

  Words out(2);
  run(R"(#extension GL_EXT_buffer_reference2 : require
         layout(buffer_reference) buffer Node;
         layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint v[2]; };
         BUFFER(0, uint64_t, start); BUFFER(1, uint, o);
         void main() {
           for (Node it = Node(start[0]); uint64_t(it) != 0; it = it.next) o[ID] += it.v[ID];
           o[ID] += (Node(start[0]) + 1).v[ID];
         })",
      2, {std::vector{nodes.back()}, out});
  EXPECT_THAT(out, ElementsAre(121, 242));
}

PLAIT_ON_EVERY_DEVICE(Resources);

TEST(Reflection, ListsUsedResourcesBySetAndBinding) {
  const auto module = compiler::build_shader(compile_shader(R"(
      layout(set = 1, binding = 0) uniform Settings { vec4 a; float b; };
      BUFFER(1, float, unused); BUFFER(3, float, o); BUFFER(2, float, i);
      layout(push_constant) uniform Push { layout(offset = 8) float p; };
      void main() { o[0] = b * p * i[0]; })"),
                                             {}, compiler::ShaderUse::Compile);
  const KernelInfo& kernel = module->kernels.at(0);
  using testing::FieldsAre;
  EXPECT_THAT(kernel.shader->resources,
              ElementsAre(FieldsAre(0, 2, ResourceKind::StorageBuffer, 0, 0),
                          FieldsAre(0, 3, ResourceKind::StorageBuffer, 1, 0),
                          FieldsAre(1, 0, ResourceKind::UniformBuffer, 2, 20)));
  EXPECT_FALSE(kernel.parameters[0].may_write);
  EXPECT_TRUE(kernel.parameters[1].may_write);
  EXPECT_EQ(kernel.shader->push_bytes, 12);
}

}  // namespace
}  // namespace plait::test
