// Rotary position embedding. An item is `lanes` pairs in `p.heads_per_item` heads of one token.
#include "functions.hpp"
#include "tensors.hpp"

using Values = Vec<float, lanes>;

Values angles_of(const auto& p, Index token, Index first_pair) {
  Values angles;
  UNROLLED(lane, lanes) {
    const Index coordinate = has_coordinates ? coordinates[first_pair + lane] : 0;
    angles[lane] = load<1>(p.positions, {0, coordinate, token})[0] * frequencies[first_pair + lane];
  }
  if constexpr (requires { p.divisors; })
    angles /= cast<float>(load<lanes>(p.divisors, {0, 0, first_pair}));
  return angles;
}

void turn(const Arguments& p, Place from, Place to, Values cosines, Values sines) {
  if constexpr (pairs_neighbours) {
    from.column = to.column *= 2;
    const auto both = cast<float>(load<2 * lanes>(p.input, from));
    const Values x = shuffle<lanes>(both, both, [](int lane) { return 2 * lane; });
    const Values y = shuffle<lanes>(both, both, [](int lane) { return 2 * lane + 1; });
    store(p.result, to,
          shuffle<2 * lanes>(x * cosines - y * sines, x * sines + y * cosines,
                             [](int lane) { return lane / 2 + lane % 2 * lanes; }));
  } else {
    const Values x = cast<float>(load<lanes>(p.input, from));
    const Values y = cast<float>(load<lanes>(p.input, {from.plane, from.row, from.column + pairs}));
    store(p.result, to, x * cosines - y * sines);
    store(p.result, {to.plane, to.row, to.column + pairs}, x * sines + y * cosines);
  }
}

void rotate_item(const auto& p, Index item) {
  const Index pair = modulo(item, pairs / lanes) * lanes;
  const Index line = quotient(item, pairs / lanes) * p.heads_per_item;
  const Index plane = quotient(line, p.heads);
  const Index token = modulo(plane, p.tokens);
  Index result_plane = plane;
  if constexpr (requires { p.places; }) {
    const long place = load<1>(p.places, {0, 0, token})[0];
    if (place < 0 || place >= p.result_tokens) return;
    result_plane = quotient(plane, p.tokens) * p.result_tokens + place;
  }
  const Values angles = angles_of(p, token, pair);
  const Values cosines = fn::cos(angles) * p.magnitude;
  const Values sines = fn::sin(angles) * p.magnitude;
  const Index first_head = modulo(line, p.heads);
  for (Index head = first_head; head < first_head + p.heads_per_item; ++head)
    turn(p, {plane, head, pair}, {result_plane, head, pair}, cosines, sines);
}

void run(const Arguments& p) {
  const Index first = (group_id() * threads + thread_id()) * p.items_per_thread;
  for (Index item = first; item < min(first + p.items_per_thread, p.items); ++item)
    rotate_item(p, item);
}
