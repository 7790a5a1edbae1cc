// Rotary position embedding, with YaRN's scaling and with several coordinates.
#include <cmath>
#include <numbers>
#include <numeric>

#include "api/ggml/operations/operations.hpp"
#include "ops/convert.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using enum ops::Misfit::Aspect;

enum class Mode { Neighbours = 0, Halves = 2, Sections = 8, Vision = 24, Interleaved = 40 };

struct Settings {
  explicit Settings(Node& node)
      : dimensions(node.integer(1)),
        mode(static_cast<Mode>(node.integer(2))),
        trained_context(node.integer(4)),
        base(node.real(5)),
        scale(node.real(6)),
        extension(node.real(7)),
        magnitude(node.real(8)),
        fast_turns(node.real(9)),
        slow_turns(node.real(10)),
        sections{node.integer(11), node.integer(12), node.integer(13), node.integer(14)},
        first_column(node.integer(15)) {}

  bool has_coordinates() const { return mode != Mode::Neighbours && mode != Mode::Halves; }
  int pairs() const { return mode == Mode::Vision ? dimensions : dimensions / 2; }

  // Which coordinate a pair follows, and its place in the series of frequencies.
  std::pair<int, int> locate(int pair) const {
    if (!has_coordinates()) return {0, pair};
    int sector = pair % std::reduce(sections.begin(), sections.end());
    if (mode == Mode::Interleaved)
      return {sector < 3 * sections[sector % 3] ? sector % 3 : 3, pair};
    int coordinate = 0;
    while (sector >= sections[coordinate]) sector -= sections[coordinate++];
    return {coordinate, mode == Mode::Vision ? sector : pair};
  }

  // Pairs that turn often within the trained context keep their frequency, and slow ones are
  // scaled.
  double scale_of(int pair) const {
    if (extension == 0) return scale;
    const auto pair_that_turns = [&](float turns) {
      return dimensions * std::log(trained_context / (turns * 2 * std::numbers::pi_v<float>)) /
             (2 * std::log(base));
    };
    const float first = std::max(0.0F, std::floor(pair_that_turns(fast_turns)));
    const float last = std::min(dimensions - 1.0F, std::ceil(pair_that_turns(slow_turns)));
    const float slowness = std::clamp((pair - first) / std::max(0.001F, last - first), 0.0F, 1.0F);
    return std::lerp(scale, 1.0F, (1 - slowness) * extension);
  }

  int dimensions;
  Mode mode;
  int trained_context;
  float base;
  float scale;
  float extension;
  float magnitude;
  float fast_turns;
  float slow_turns;
  std::array<int, 4> sections;
  int first_column;
};

void rotate(Node& node, float sense) {
  ops::Rotation rotation = rotation_of(node, sense);
  const int64_t first = Settings(node).first_column;
  const int64_t count = 2 * std::ssize(rotation.pairs);
  const int64_t columns = node.raw().ne[0];
  if (!lie_alike(rotation.input, rotation.result)) {
    for (const auto [start, end] : {std::pair(0L, first), {first + count, columns}}) {
      if (start == end) continue;
      convert(node.plan(), sliced(rotation.input, 3, start, end - start),
              sliced(rotation.result, 3, start, end - start));
    }
  }
  rotation.input = sliced(rotation.input, 3, first, count);
  rotation.result = sliced(rotation.result, 3, first, count);
  rotate(node.plan(), rotation);
}

constexpr auto operations = std::to_array<Operation>({
    {"ROPE", +[](Node& it) { rotate(it, 1); }},
    {"ROPE_BACK", +[](Node& it) { rotate(it, -1); }},
});

}  // namespace

ops::Rotation rotation_of(Node& node, float sense) {
  const Settings it(node);
  ops::expect(!it.has_coordinates() || it.mode == Mode::Sections || it.mode == Mode::Vision ||
                  it.mode == Mode::Interleaved,
              Attribute, "Its mode {} is unknown.", static_cast<int>(it.mode));
  ops::expect(it.first_column >= 0 && it.first_column + 2L * it.pairs() <= node.raw().ne[0] &&
                  (!it.has_coordinates() ||
                   (std::ranges::min(it.sections) >= 0 && std::ranges::max(it.sections) > 0)),
              Attribute, "Its dimensions or sections do not suit its heads.");
  const ops::Tensor input = with_fixed_columns(node.source(0));
  const ops::Extent tokens = input.dimensions[1].size;
  const ops::Extent coordinates = it.has_coordinates() ? 4 : 1;
  ops::Rotation rotation{
      .input = input,
      .result = with_fixed_columns(node.result()),
      .positions = reshaped(node.source(1), std::array{coordinates, tokens}),
      .pairing = it.mode == Mode::Neighbours ? ops::Rotation::Pairing::Neighbours
                                             : ops::Rotation::Pairing::Halves,
      .magnitude = it.magnitude * (it.extension != 0 ? 1 - 0.1F * std::log(it.scale) : 1)};
  if (node.has_source(2)) rotation.divisors = arranged(node.source(2), {3});
  const double ratio = std::pow(it.base, -2.0F / it.dimensions);
  for (int pair = 0; pair < it.pairs(); ++pair) {
    const auto [coordinate, place] = it.locate(pair);
    const auto frequency = static_cast<float>(sense * std::pow(ratio, place) * it.scale_of(pair));
    ops::expect(std::isfinite(frequency), Attribute, "Its frequencies are not finite.");
    rotation.pairs.push_back({frequency, coordinate});
  }
  return rotation;
}

Operations rotation_operations() {
  return operations;
}

}  // namespace plait::ggml
