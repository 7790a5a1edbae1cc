#include "compiler/build_cache.hpp"

#include <algorithm>
#include <filesystem>

#include "base/disk_cache.hpp"
#include "base/files.hpp"
#include "compiler/byte_stream.hpp"

namespace plait::compiler {
namespace {

void transfer_kernel(auto& stream, auto& kernel) {
  stream(kernel.name, kernel.argument_bytes, kernel.static_local_bytes, kernel.required_local_size,
         kernel.attributes, kernel.uses_addresses, kernel.uses_groups);
  stream(kernel.required_sub_group_size, kernel.uses_intel_shuffles, kernel.allows_uneven_groups);
  for (auto& it : stream.list(kernel.parameters)) {
    stream(it.kind, it.role, it.offset, it.size, it.is_integer, it.may_write, it.name, it.type_name,
           it.address_space, it.is_const, it.is_restrict, it.is_volatile, it.describes, it.is_fixed,
           it.is_sampler);
    if (auto* image = stream.maybe(it.image)) {
      stream(image->type, image->access, image->is_depth, image->layout);
    }
  }
  if (auto* shader = stream.maybe(kernel.shader)) {
    stream(shader->push_offset, shader->push_bytes);
    for (auto& it : stream.list(shader->resources)) stream(it);
  }
}

void transfer_entry(auto& stream, auto& dependencies, auto& log, auto& module) {
  for (auto& dependency : stream.list(dependencies)) stream(dependency.path, dependency.state);
  stream(log, module.stage, module.options, module.bitcode, module.digest, module.has_inline_ptx);
  stream(module.variable_bytes, module.has_constructors);
  for (auto& kernel : stream.list(module.kernels)) transfer_kernel(stream, kernel);
  for (auto& text : stream.list(module.print_strings)) stream(text);
  for (auto& word : stream.list(module.spirv)) stream(word);
  for (auto& constant : stream.list(module.specializations)) stream(constant.id, constant.value);
}

bool are_current(const std::vector<Dependency>& dependencies) {
  return std::ranges::all_of(dependencies, [](const Dependency& dependency) {
    return Dependency::on(dependency.path).state == dependency.state;
  });
}

}  // namespace

Dependency Dependency::on(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::file_type type = std::filesystem::status(path, ignored).type();
  const Digest state = Digest().with(static_cast<int>(type));
  try {
    return {path,
            type == std::filesystem::file_type::regular ? state.with(read_file(path)) : state};
  } catch (const Error&) {
    return {path, state};  // Clang reports it, if it needs the file.
  }
}

std::optional<Built> find_build(const Digest& key) {
  const std::optional<Bytes> entry = DiskCache::shared().find(key);
  if (!entry) return std::nullopt;
  ByteReader reader(*entry);
  std::vector<Dependency> dependencies;
  std::string log;
  auto module = std::make_shared<Module>();
  transfer_entry(reader, dependencies, log, *module);
  if (!are_current(dependencies)) return std::nullopt;
  return Built{std::move(module), std::move(log)};
}

void store_build(const Digest& key, const Built& built,
                 const std::vector<Dependency>& dependencies) {
  if (!are_current(dependencies)) return;  // A file changed while Clang ran.
  ByteWriter writer;
  transfer_entry(writer, dependencies, built.log, *built.module);
  DiskCache::shared().store(key, writer.take());
}

}  // namespace plait::compiler
