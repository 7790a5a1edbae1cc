// docs/program-binaries.md describes the layout.
#include "compiler/program_binary.hpp"

#include "compiler/byte_stream.hpp"
#include "compiler/passes/bitcode.hpp"
#include "compiler/passes/describe_module.hpp"

namespace plait::compiler {
namespace {

using Tag = std::array<char, 4>;

constexpr std::array<char, 8> magic{'\x89', 'P', 'L', 'A', 'I', 'T', '\r', '\n'};
constexpr uint32_t format_version = 1;
constexpr Tag options_tag{'O', 'P', 'T', 'S'};
constexpr Tag bitcode_tag{'L', 'L', 'V', 'M'};

// A reader may skip an unknown section only if its tag begins with a lower-case letter.
bool is_optional(const Tag& tag) {
  return tag[0] >= 'a' && tag[0] <= 'z';
}

// The bytes that the checksum covers.
ByteView checked_body(ByteView binary) {
  if (!as_text(binary).starts_with(std::string_view(magic.data(), magic.size()))) {
    fail(ErrorKind::InvalidBinary, "The {} bytes given are not a Plait program binary.",
         binary.size());
  }
  ByteReader reader(binary.subspan(magic.size()));
  uint32_t version = 0;
  uint64_t size = 0;
  Digest checksum;
  reader(version, size, checksum);
  if (version != format_version) {
    fail(ErrorKind::InvalidBinary,
         "The program binary has format version {}, and this release reads version {}.", version,
         format_version);
  }
  // Checked first, since a length that is too large may reach past the caller's memory.
  if (size != reader.rest().size()) {
    fail(ErrorKind::InvalidBinary,
         "The program binary has {} bytes after its header, which says {}.", reader.rest().size(),
         size);
  }
  if (Digest::of(reader.rest()) != checksum) {
    fail(ErrorKind::InvalidBinary,
         "The program binary ({} bytes) is damaged: its checksum does not match.", binary.size());
  }
  return reader.rest();
}

Module read_body(ByteView body) {
  ByteReader reader(body);
  uint32_t stage = 0;
  reader(stage);
  if (stage > static_cast<uint32_t>(ModuleStage::Executable)) {
    fail(ErrorKind::InvalidBinary, "The program binary has the unknown stage {}.", stage);
  }
  Module module{.stage = static_cast<ModuleStage>(stage)};
  while (!reader.rest().empty()) {
    Tag tag{};
    Bytes contents;
    reader(tag, contents);
    if (tag == options_tag) {
      module.options = as_text(contents);
    } else if (tag == bitcode_tag) {
      module.bitcode = std::move(contents);
    } else if (!is_optional(tag)) {
      fail(ErrorKind::InvalidBinary,
           "The program binary needs its section '{}', which this release cannot read.",
           std::string_view(tag.data(), tag.size()));
    }
  }
  return module;
}

}  // namespace

Bytes write_program_binary(const Module& module) {
  ByteWriter writer;
  writer(static_cast<uint32_t>(module.stage), options_tag, module.options, bitcode_tag,
         module.bitcode);
  const Bytes body = writer.take();
  ByteWriter header;
  header(magic, format_version, uint64_t{body.size()}, Digest::of(body));
  Bytes binary = header.take();
  binary.insert(binary.end(), body.begin(), body.end());
  return binary;
}

std::shared_ptr<const Module> read_program_binary(ByteView binary) {
  Module stored = read_body(checked_body(binary));
  Context context;
  const std::unique_ptr<llvm::Module> ir = read_bitcode(context, stored.bitcode);
  try {
    return describe_module(*ir, stored.stage, std::move(stored.options), std::move(stored.bitcode));
  } catch (const Error& error) {
    fail(ErrorKind::InvalidBinary, "The program binary cannot run here: {}", error.what());
  }
}

}  // namespace plait::compiler
