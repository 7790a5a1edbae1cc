#include "ops/kernel_source.hpp"

#include <numeric>

#include "device/launch_facts.hpp"
#include "ops/codebooks.hpp"

namespace plait::ops {
namespace {

// It leaves room for tiles that reach past a tensor's end.
constexpr int64_t narrow_index_limit = int64_t{1} << 30;

// The greatest power of two of bits at a multiple of which each run of adjacent elements starts.
int64_t run_alignment(const Tensor& tensor) {
  const int bits = bits_of(tensor.type);
  int64_t alignment = 8 * std::gcd(tensor.offset.value, LaunchFacts::buffer_alignment);
  int adjacent = 0;
  for (const auto& [size, stride] : tensor.dimensions) {
    if (size.value == 1 || (stride.value == 1 && ++adjacent == 1)) continue;
    alignment = std::gcd(alignment, stride.value * bits);
  }
  return alignment;
}

}  // namespace

KernelSource::KernelSource(const Target& target, std::string_view file, int threads)
    : target_(target), file_(file), threads_(threads), needs_wide_index_(threads == 1) {}

void KernelSource::constant(std::string_view name, int value) {
  constants_ += fmt::format("constexpr int {} = {};\n", name, value);
}

void KernelSource::flag(std::string_view name, bool value) {
  constants_ += fmt::format("constexpr bool {} = {};\n", name, value);
}

void KernelSource::table(std::string_view name, std::span<const float> values) {
  constants_ += fmt::format("constexpr float {}[] = {{{:a}F}};\n", name, fmt::join(values, "F, "));
}

void KernelSource::type(std::string_view name, Type type) {
  constants_ += fmt::format("using {} = {};\n", name, name_of(type));
}

void KernelSource::macro(std::string_view name, std::string_view replacement) {
  constants_ += fmt::format("#define {} {}\n", name, replacement);
}

// Returns its name.
std::string KernelSource::parameter(std::string_view type, Argument argument, bool is_written) {
  std::string name = fmt::format("given_{}", parameters_.size());
  parameters_.push_back(fmt::format("{} {}", type, name));
  arguments_.push_back(argument);
  writes_.push_back(is_written);
  return name;
}

// Returns its declaration, and adds to the `values` that initialize its structure.
std::string KernelSource::member(std::string_view name, Extent extent, std::string& values) {
  needs_wide_index_ |= extent.value > narrow_index_limit;
  if (!extent.varies) return fmt::format("  static constexpr Index {} = {};\n", name, extent.value);
  values += fmt::format("Index({}), ", parameter("long", extent.value));
  return fmt::format("  Index {};\n", name);
}

void KernelSource::size(std::string_view name, Extent extent) {
  members_ += member(name, extent, values_);
}

void KernelSource::real(std::string_view name, float value) {
  members_ += fmt::format("  float {};\n", name);
  values_ += parameter("float", value) + ", ";
}

void KernelSource::scalar(std::string_view name, unsigned index, Type type) {
  const std::string bits = fmt::format("{}::Bits", name_of(type));
  members_ += fmt::format("  {} {};\n", bits, name);
  values_ += parameter(bits, ScalarArgument{index, type}) + ", ";
}

void KernelSource::reads(std::string_view name, const Tensor& tensor) {
  this->tensor(name, tensor, false, Stores::Cached);
}

void KernelSource::writes(std::string_view name, const Tensor& tensor, Stores stores) {
  this->tensor(name, tensor, true, stores);
}

void KernelSource::tensor(std::string_view name, const Tensor& tensor, bool is_written,
                          Stores stores) {
  const bool streams = stores == Stores::Streamed;
  streams_ |= streams;
  if (needs_codebook(tensor.type)) {
    const std::string head =
        fmt::format("template <> constexpr uint codebook<{}>", name_of(tensor.type));
    if (constants_.find(head) == std::string::npos) {
      constants_ += fmt::format("{}[] = {{{}}};\n", head, fmt::join(codebook_of(tensor.type), ","));
    }
  }
  const int64_t count = (tensor.planes() * tensor.rows().size * tensor.columns().size).value;
  needs_wide_index_ |= std::max(tensor.span(), count) > narrow_index_limit;

  const std::string start = parameter("GLOBAL uchar*", BufferArgument{tensor.buffer}, is_written);
  const std::string offset = tensor.offset.varies ? parameter("long", tensor.offset.value)
                                                  : std::to_string(tensor.offset.value);
  values_ +=
      fmt::format("{{{{(GLOBAL {}::Bits*)({} + {})}}, ", name_of(tensor.type), start, offset);
  members_ += fmt::format(
      "struct {}_type : Elements<{}, {}, {}> {{\n", name,
      fmt::format(fmt::runtime(tensor.is_in_panels ? "InPanels<{}>" : "{}"), name_of(tensor.type)),
      run_alignment(tensor), streams);
  // Vectors of one element count as adjacent, whatever the stride.
  const auto step = [](Dimension it) {
    return it.stride.value == 1 || it.size == Extent(1) ? Extent(1) : it.stride;
  };
  members_ += member("row_stride", step(tensor.rows()), values_);
  members_ += member("column_stride", step(tensor.columns()), values_);
  std::string walk;
  for (size_t axis = tensor.rank() - 2; axis-- > 0;) {
    const auto [size, stride] = tensor.dimensions[axis];
    if (size == Extent(1)) continue;
    members_ += member(fmt::format("size_{}", axis), size, values_);
    members_ += member(fmt::format("stride_{}", axis), stride, values_);
    walk += fmt::format(", size_{0}, stride_{0}", axis);
  }
  members_ += fmt::format(
      "  Index plane_start(Index plane) const {{ return walk(plane{}); }}\n}} {};\n", walk, name);
  values_ += "}, ";
}

compiler::OperationSource KernelSource::generate() const {
  std::string text = fmt::format(
      "namespace target {{ constexpr int warp = {}, sm = {}, vector_bytes = {}; }}\n"
      "using Index = {};\n"
      "constexpr int threads = {};\n"
      "#include \"tensors.hpp\"\n"
      "{}"
      "struct Arguments {{\n{}}};\n"
      "#include \"{}\"\n"
      "extern \"C\" void operation({}) {{\n  run(Arguments{{{}}});\n{}}}\n",
      target_.warp, target_.sm, target_.vector_bytes, needs_wide_index_ ? "long" : "int", threads_,
      constants_, members_, file_, fmt::join(parameters_, ", "), values_,
      // Nothing else orders streamed stores with the signal that the work is complete.
      streams_ ? "  __atomic_thread_fence(__ATOMIC_SEQ_CST);\n" : "");
  return {.text = std::move(text),
          .local_size = {static_cast<uint64_t>(threads_), 1, 1},
          .writes = writes_,
          .is_vectorized_by_hand = threads_ == 1};
}

}  // namespace plait::ops
