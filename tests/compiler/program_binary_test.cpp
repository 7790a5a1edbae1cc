#include "compiler/program_binary.hpp"

#include "compiler/building.hpp"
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

Bytes with_section(Bytes bytes, std::string_view tag) {
  const uint64_t size = 1;
  for (const ByteView part : {text_bytes(tag), object_bytes(size), text_bytes("x")}) {
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  const uint64_t body_size = bytes.size() - body_offset;
  std::ranges::copy(object_bytes(body_size), bytes.begin() + size_offset);
  const Digest checksum = Digest::of(ByteView(bytes).subspan(body_offset));
  std::ranges::copy(object_bytes(checksum), bytes.begin() + checksum_offset);
  return bytes;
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
