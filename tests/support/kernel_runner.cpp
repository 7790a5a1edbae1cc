#include "support/kernel_runner.hpp"

#include <algorithm>
#include <bit>

#include "backend/backends.hpp"
#include "backend/cpu/cpu_device.hpp"
#include "base/options.hpp"
#include "compiler/build.hpp"
#include "device/print_buffer.hpp"

namespace plait::test {
namespace {

// A copy of some bytes in device memory, between two margins that must stay untouched.
class GuardedBuffer {
 public:
  GuardedBuffer(Device& device, Stream& stream, ByteView contents, std::byte* output)
      : host_(contents.size() + 2 * margin, margin_byte),
        memory_(device.allocate(host_.size(), MemoryKind::Device)),
        output_(output) {
    std::ranges::copy(contents, host_.begin() + margin);
    copy(stream, {.host = host_.data()}, {.memory = memory_.get()});
  }

  Binding bind(uint32_t parameter) const { return {parameter, memory_.get(), margin, size()}; }

  void read_back(Stream& stream) {
    copy(stream, {.memory = memory_.get()}, {.host = host_.data()});
    EXPECT_EQ(std::count(host_.begin(), host_.begin() + margin, margin_byte) +
                  std::count(host_.end() - margin, host_.end(), margin_byte),
              2 * margin)
        << "The kernel wrote beside a buffer.";
    if (output_ != nullptr) std::copy_n(host_.begin() + margin, size(), output_);
  }

 private:
  static constexpr int64_t margin = 1024;
  static constexpr std::byte margin_byte{0xA5};

  uint64_t size() const { return host_.size() - 2 * margin; }

  void copy(Stream& stream, const Place& from, const Place& to) {
    stream.wait(stream.submit(Copy{from, to, {host_.size(), 1, 1}}), Stream::forever);
  }

  Bytes host_;
  std::unique_ptr<Memory> memory_;
  std::byte* output_;
};

}  // namespace

const std::vector<TestDevice>& test_devices() {
  static const std::vector<TestDevice>& devices = *[] {
    compiler::cpu::Target scalar = compiler::cpu::Target::host();
    scalar.lanes = 1;
    auto* all = new std::vector<TestDevice>;
    all->push_back({"oracle", backend::cpu::make_device(scalar, 0).release()});
    for (auto& device : backend::discover_devices(options().devices).devices) {
      std::string name = device->info().backend;
      if (name == all->back().name) name += std::to_string(all->size());
      all->push_back({name, device.release()});
    }
    return all;
  }();
  return devices;
}

Grid make_grid(Size3 global_size, Size3 local_size) {
  const uint32_t dimensions = global_size[2] > 1 ? 3 : global_size[1] > 1 ? 2 : 1;
  return {.dimensions = dimensions, .global_size = global_size, .local_size = local_size};
}

Grid make_line(uint64_t global_size, uint64_t local_size) {
  return make_grid({global_size, 1, 1}, {local_size, 1, 1});
}

uint64_t KernelArgument::size_for(const Parameter& hidden) const {
  if (hidden.role == ParameterRole::BufferSize) return input.size();
  return std::bit_cast<std::array<uint64_t, 2>>(image)[hidden.offset / hidden.size % 2];
}

KernelRunner::KernelRunner(Device& device, const std::string& source, std::string_view options)
    : device_(device), module_(compiler::build_opencl({"test.cl", source}, options).module) {}

std::string KernelRunner::run(std::string_view kernel, Grid grid,
                              std::initializer_list<KernelArgument> arguments) {
  const auto info = std::ranges::find(module_->kernels, kernel, &KernelInfo::name);
  if (info == module_->kernels.end()) fail(ErrorKind::InvalidArgument, "No kernel '{}'.", kernel);
  std::unique_ptr<Code>& code = loaded_[facts.digest().with(kernel)];
  if (!code) code = device_.load(*module_, info - module_->kernels.begin(), facts);
  if (grid.local_size[0] == 0) {
    grid.local_size = info->required_local_size.value_or(code->choose_local_size(grid.global_size));
  }

  const std::unique_ptr<Stream> stream = device_.make_stream();
  Bytes block(info->argument_bytes);
  Bytes printed;
  std::vector<GuardedBuffer> buffers;
  std::vector<Binding> bindings;
  uint64_t local_bytes = 0;
  for (uint32_t index = 0; index < info->parameters.size(); ++index) {
    const Parameter& parameter = info->parameters[index];
    const auto slot = block.begin() + parameter.offset;
    if (parameter.role == ParameterRole::BufferSize ||
        parameter.role == ParameterRole::ImageShape) {
      std::ranges::copy(object_bytes(arguments.begin()[parameter.describes].size_for(parameter)),
                        slot);
      continue;
    }
    const bool prints = parameter.role == ParameterRole::PrintBuffer;
    if (prints) printed.resize(print_buffer_bytes);
    if (!prints && index >= arguments.size())
      fail(ErrorKind::InvalidArgument, "Too few arguments.");
    const KernelArgument argument = prints ? KernelArgument(printed) : arguments.begin()[index];
    if (parameter.kind == ParameterKind::Buffer) {
      buffers.emplace_back(device_, *stream, argument.input, argument.output);
      bindings.push_back(buffers.back().bind(index));
    } else if (parameter.kind == ParameterKind::Local) {
      std::ranges::copy(object_bytes(local_bytes), slot);
      local_bytes += round_up(argument.local_bytes, memory_alignment);
    } else if (argument.input.size() == parameter.size) {
      std::ranges::copy(argument.input, slot);
    } else {
      fail(ErrorKind::InvalidArgument, "Argument {} has the wrong size.", index);
    }
  }

  if (facts.interleaving) grid = grid.for_threads(*facts.interleaving);
  stream->submit(Dispatch{code.get(), grid, block, bindings, local_bytes});
  for (GuardedBuffer& buffer : buffers) buffer.read_back(*stream);
  return printed.empty() ? "" : format_print_buffer(*module_, printed);
}

}  // namespace plait::test
