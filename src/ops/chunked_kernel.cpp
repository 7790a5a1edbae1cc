#include "ops/chunked_kernel.hpp"

#include "ops/counting.hpp"

namespace plait::ops {
namespace {

constexpr int gpu_threads = 256;
constexpr int gpu_bytes_in_flight = 32;  // For each thread.
constexpr int cpu_bytes_per_group = 16 << 10;
constexpr int64_t largest_useful_cache = 32 << 20;

// Whether each row starts at a multiple of `lanes` elements, so that a GPU can move those at once.
bool has_whole_vectors(const Tensor& tensor, int lanes) {
  return tensor.columns().stride.value == 1 && tensor.offset.value % 16 == 0 &&
         std::ranges::all_of(
             std::span(tensor.dimensions).first(tensor.rank() - 1),
             [&](Dimension it) { return it.size.value == 1 || it.stride.value % lanes == 0; });
}

}  // namespace

ChunkedKernel::ChunkedKernel(const Target& target, std::string_view file,
                             std::initializer_list<const Tensor*> tensors)
    : KernelSource(target, file, target.is_gpu() ? gpu_threads : 1) {
  const Tensor& shape = **tensors.begin();
  const Extent columns = shape.columns().size;
  const auto width = [](const Tensor* tensor) { return bits_of(tensor->type); };
  const int widest = width(std::ranges::max(tensors, {}, width));
  const int narrowest = width(std::ranges::min(tensors, {}, width));

  // The narrowest tensor fills a register, unless the widest would then take too many.
  const int vector_bits = 8 * target.vector_bytes;
  int lanes =
      std::min({vector_bits / narrowest, (target.is_gpu() ? 1 : 4) * vector_bits / widest, 64});
  if (!columns.varies) lanes = fitting_power(columns.value, lanes);
  if (target.is_gpu()) {
    const auto suits = [&](const Tensor* tensor) { return has_whole_vectors(*tensor, lanes); };
    while (lanes > 1 && !std::ranges::all_of(tensors, suits)) lanes /= 2;
  }
  lanes = std::max(lanes, narrowest < 8 ? 2 : 1);
  // Blocks are encoded whole, and decoded in runs of at least four elements.
  if (is_quantized(tensors.end()[-1]->type) || is_quantized(shape.type)) {
    const bool encodes = is_quantized(shape.type);
    lanes = encodes ? block_size(shape.type) : target.is_gpu() ? 4 : 16;
  }

  const int64_t chunks = (shape.planes() * shape.rows().size).value * pieces(columns.value, lanes);
  int per_thread = 8 * cpu_bytes_per_group / (lanes * widest);
  if (target.is_gpu()) {
    const bool fills_gpu = chunks >= target.units * gpu_threads * 16;
    per_thread =
        fills_gpu ? std::clamp(8 * gpu_bytes_in_flight / (lanes * width(tensors.end()[-1])), 1, 8)
                  : 1;
  }
  groups_ = pieces(chunks, threads() * per_thread);
  constant("lanes", lanes);
  constant("chunks_per_thread", per_thread);
  size("planes", shape.planes());
  size("rows", shape.rows().size);
  size("columns", columns);
}

KernelSource::Stores choose_stores(const Target& target, int64_t bytes_touched) {
  const bool streams =
      !target.is_gpu() && bytes_touched >= std::min(target.cache_bytes, largest_useful_cache);
  return streams ? KernelSource::Stores::Streamed : KernelSource::Stores::Cached;
}

}  // namespace plait::ops
