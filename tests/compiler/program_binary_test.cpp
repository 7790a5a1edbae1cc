#include "compiler/program_binary.hpp"

#include "compiler/building.hpp"
#include "compiler/cpu/native_kernel.hpp"
#include "compiler/cpu/shipped_code.hpp"
#include "compiler/embed.hpp"
#include "compiler/nvptx/ptx.hpp"

// Written by release 0.1 from `source`, with -DFACTOR=3. Never make it again: users have such
// files.
PLAIT_EMBED(format_1_sample)

namespace plait::test {
namespace {

using compiler::read_program_binary;
using compiler::write_program_binary;
using testing::HasSubstr;

constexpr const char* source =
    "kernel void scale(global float* p) { p[get_global_id(0)] = FACTOR * exp(*p); }";
constexpr size_t version_offset = 8;
constexpr size_t size_offset = 12;
constexpr size_t checksum_offset = 20;
constexpr size_t body_offset = 36;

Bytes binary() {
  return write_program_binary(*build(source, "-DFACTOR=3").module);
}

Bytes with_section(Bytes bytes, std::string_view tag, std::string_view contents = "x") {
  const uint64_t size = contents.size();
  for (const ByteView part : {text_bytes(tag), object_bytes(size), text_bytes(contents)}) {
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  const uint64_t body_size = bytes.size() - body_offset;
  std::ranges::copy(object_bytes(body_size), bytes.begin() + size_offset);
  const Digest checksum = Digest::of(ByteView(bytes).subspan(body_offset));
  std::ranges::copy(object_bytes(checksum), bytes.begin() + checksum_offset);
  return bytes;
}

namespace cpu = compiler::cpu;

std::shared_ptr<const Module> shipped_for(const std::vector<cpu::Target>& targets,
                                          const std::string& text = source) {
  const auto module = build(text, "-DFACTOR=3 -cl-std=CL3.0").module;
  return read_program_binary(write_program_binary(*cpu::with_shipped_code(*module, targets)));
}

TEST(ProgramBinary, ItsMachineCodeRunsWithoutTheBitcode) {
  Module module = *shipped_for({cpu::Target::host()});
  module.bitcode.clear();
  const cpu::NativeKernel kernel(module, 0, {.small = true}, cpu::Target::host());
  float value = 0;
  const float* argument = &value;
  const cpu::Tiling tiling = kernel.tile(Grid(), 0, 1);
  ASSERT_EQ(tiling.arena_bytes, 0);
  kernel.run(object_bytes(argument).data(), tiling, nullptr, 0, tiling.tiles());
  EXPECT_EQ(value, 3);
}

TEST(ProgramBinary, AHostTakesTheWidestCodeThatItCanRunAndThatRoundsAsItDoes) {
  const auto module = shipped_for({{"x86-64-v2"}, {"x86-64-v4"}, {"x86-64-v3"}});
  const auto chosen = [&](const cpu::Target& host, const LaunchFacts& facts = {.small = true}) {
    const ShippedCode* code = cpu::find_shipped_code(*module, 0, facts, host);
    return code != nullptr ? code->processor : "none";
  };
  EXPECT_EQ(chosen({"znver4"}), "x86-64-v4");
  EXPECT_EQ(chosen({"znver3", "-avx512f"}), "x86-64-v3");
  EXPECT_EQ(chosen({"nehalem", "-avx,-avx512f,-fma"}), "x86-64-v2");
  EXPECT_EQ(chosen({"bdver2", "-avx2,-avx512f"}), "none");
  EXPECT_EQ(chosen({"znver4"}, {}), "none");
}

TEST(ProgramBinary, ShipsTheCodeThatSetsUpItsVariables) {
  const cpu::Target host = cpu::Target::host();
  const auto module = shipped_for({host}, "global int n = 5; kernel void k() { ++n; }");
  EXPECT_TRUE(
      cpu::find_shipped_code(*compiler::build_initializer(*module), 0, {.small = true}, host));
}

TEST(ProgramBinary, TheCodeOfAnotherBuildIsPassedOver) {
  const auto module = read_program_binary(with_section(binary(), "code", std::string(40, 'x')));
  EXPECT_EQ(module->kernels.size(), 1);
  EXPECT_TRUE(module->shipped_code.empty());
}

TEST(ProgramBinary, KeepsEverythingOfEachStage) {
  const auto object = compiler::compile_opencl({"a.cl", source}, "-DFACTOR=2").module;
  const std::array inputs{object.get()};
  for (const auto& module : {object, compiler::link(inputs, "-create-library").module,
                             compiler::link(inputs, "").module}) {
    const auto read = read_program_binary(write_program_binary(*module));
    EXPECT_EQ(read->stage, module->stage);
    EXPECT_EQ(read->options, module->options);
    EXPECT_EQ(read->digest, module->digest);
    EXPECT_EQ(read->kernels.size(), module->stage == ModuleStage::Executable ? 1U : 0U);
  }
}

TEST(ProgramBinary, TheFirstFormatStillLoadsAndIsStillWritten) {
  const ByteView sample = text_bytes(format_1_sample());
  const auto module = read_program_binary(sample);
  EXPECT_EQ(module->options, "-DFACTOR=3");
  EXPECT_EQ(module->kernels.at(0).name, "scale");
  EXPECT_THAT(compiler::nvptx::generate_ptx(*module, 0, {}, {}).text, HasSubstr("ex2.approx"));
  EXPECT_EQ(as_text(write_program_binary(*module)), as_text(sample));
}

TEST(ProgramBinary, EveryDamagedByteAndEveryCutIsRefused) {
  const Bytes good = binary();
  for (size_t at = 0; at < good.size(); ++at) {
    Bytes bad = good;
    bad[at] ^= std::byte{0x10};
    ASSERT_THAT([&] { read_program_binary(bad); }, fails_with(ErrorKind::InvalidBinary, "binary"))
        << at;
    ASSERT_THAT([&] { read_program_binary(ByteView(good).first(at)); },
                fails_with(ErrorKind::InvalidBinary, "binary"))
        << at;
  }
}

TEST(ProgramBinary, ALengthThatIsTooLargeIsRefusedByTheHeader) {
  Bytes longer = binary();
  longer.resize(longer.size() + 100);
  EXPECT_THAT([&] { read_program_binary(longer); },
              fails_with(ErrorKind::InvalidBinary, "after its header"));
}

TEST(ProgramBinary, LaterReleasesCanAddSections) {
  EXPECT_EQ(read_program_binary(with_section(binary(), "code"))->kernels.size(), 1U);
  EXPECT_THAT([] { read_program_binary(with_section(binary(), "SPRV")); },
              fails_with(ErrorKind::InvalidBinary, "section 'SPRV'"));
  EXPECT_THAT([] { read_program_binary(with_section(binary(), "LLVM")); },
              fails_with(ErrorKind::InvalidBinary, "bitcode"));
  Bytes later = binary();
  later[version_offset] = std::byte{2};
  EXPECT_THAT([&] { read_program_binary(later); },
              fails_with(ErrorKind::InvalidBinary, "version 2"));
}

}  // namespace
}  // namespace plait::test
