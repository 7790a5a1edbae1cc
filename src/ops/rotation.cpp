#include "ops/rotation.hpp"

#include "ops/counting.hpp"
#include "ops/views.hpp"

namespace plait::ops {
namespace {

constexpr int gpu_threads = 128;
constexpr int64_t cpu_elements_per_group = 4096;

void check(const Rotation& it) {
  using enum Misfit::Aspect;
  expect(it.input.rank() == 4 && it.result.rank() == 4 && it.positions.rank() == 2, Rank,
         "The input, result and positions of a rotation need the ranks 4, 4 and 2.");
  expect_plain(it.input, "the input");
  expect_plain(it.result, "the result");
  const Extent tokens = it.input.dimensions[1].size;
  expect_same_shape(it.input, "the input", it.places ? sliced(it.result, 1, 0, tokens) : it.result,
                    "the result");
  const int64_t pairs = std::ssize(it.pairs);
  expect(pairs > 0 && it.input.columns().size.value == 2 * pairs &&
             (!it.divisors || it.divisors->columns().size.value >= pairs),
         Shape, "The heads or the divisors do not suit {} pairs.", pairs);
  const int last = std::ranges::max(it.pairs, {}, &Rotation::Pair::coordinate).coordinate;
  expect(it.positions.rows().size.value > last &&
             it.positions.columns().size.value == tokens.value &&
             (!it.places || it.places->shape() == std::vector{tokens.value}),
         Shape, "Each of {} tokens needs {} coordinates, and one place if any.", tokens.value,
         last + 1);
}

}  // namespace

void rotate(Plan& plan, const Rotation& rotation) {
  check(rotation);
  const Target& target = plan.target();
  const int pairs = rotation.pairs.size();
  // Whole vectors only.
  const int lanes = target.is_gpu() ? 1 : std::min(pairs & -pairs, target.vector_bytes / 4);
  const std::vector<Extent> sizes = sizes_of(rotation.input);
  const Extent heads = sizes[2];
  // Heads share their sines, which a GPU would rather compute again.
  const Extent heads_per_item = target.is_gpu() ? 1 : heads;
  const Extent items = sizes[0] * sizes[1] * (target.is_gpu() ? heads : 1) * (pairs / lanes);
  const Extent per_thread =
      target.is_gpu() ? 1 : Extent(pieces(cpu_elements_per_group, 2 * lanes * heads.value), true);

  std::vector<float> frequencies;
  std::vector<float> coordinates;
  for (const auto [frequency, coordinate] : rotation.pairs) {
    frequencies.push_back(frequency);
    coordinates.push_back(coordinate);
  }
  KernelSource kernel(target, "rotation.hpp", target.is_gpu() ? gpu_threads : 1);
  kernel.constant("lanes", lanes);
  kernel.constant("pairs", pairs);
  kernel.flag("pairs_neighbours", rotation.pairing == Rotation::Pairing::Neighbours);
  kernel.flag("has_coordinates", std::ranges::max(coordinates) > 0);
  kernel.table("frequencies", frequencies);
  kernel.table("coordinates", coordinates);
  kernel.size("items", items);
  kernel.size("items_per_thread", per_thread);
  kernel.size("tokens", sizes[1]);
  kernel.size("heads", heads);
  kernel.size("heads_per_item", heads_per_item);
  kernel.size("result_tokens", rotation.result.dimensions[1].size);
  kernel.real("magnitude", rotation.magnitude);
  kernel.reads("input", rotation.input);
  kernel.reads("positions", rotation.positions);
  if (rotation.divisors) kernel.reads("divisors", rotation.divisors->as_rows());
  if (rotation.places) kernel.reads("places", rotation.places->as_rows());
  kernel.writes("result", rotation.result);
  plan.launch(kernel, pieces(items.value, kernel.threads() * per_thread.value));
}

}  // namespace plait::ops
