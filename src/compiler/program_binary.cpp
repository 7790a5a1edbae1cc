// docs/program-binaries.md describes the layout.
#include "compiler/program_binary.hpp"

#include "base/disk_cache.hpp"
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
constexpr Tag code_tag{'c', 'o', 'd', 'e'};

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

void transfer_code(auto& stream, auto& shipped_code) {
  for (auto& it : stream.list(shipped_code)) stream(it.key, it.processor, it.features, it.code);
}

// Only the build that wrote it knows how that code is laid out and called.
std::vector<ShippedCode> read_code(ByteView section) {
  const Digest build = digest_of_this_build();
  if (!as_text(section).starts_with(as_text(object_bytes(build)))) return {};
  ByteReader reader(section.subspan(sizeof build));
  std::vector<ShippedCode> shipped_code;
  transfer_code(reader, shipped_code);
  return shipped_code;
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
    } else if (tag == code_tag) {
      module.shipped_code = read_code(contents);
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
  if (!module.shipped_code.empty()) {
    ByteWriter section;
    section(digest_of_this_build());
    transfer_code(section, module.shipped_code);
    writer(code_tag, section.take());
  }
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
    const std::shared_ptr<Module> module =
        describe_module(*ir, stored.stage, std::move(stored.options), std::move(stored.bitcode));
    module->shipped_code = std::move(stored.shipped_code);
    return module;
  } catch (const Error& error) {
    fail(ErrorKind::InvalidBinary, "The program binary cannot run here: {}", error.what());
  }
}

}  // namespace plait::compiler
