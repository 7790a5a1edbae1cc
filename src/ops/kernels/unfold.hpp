// Copies windows to rows. A line is the part of a window that lies in one row of the input.
#include "tensors.hpp"

// A number whose digits each have a base of their own. The first is the least significant.
template <int N>
struct Odometer {
  Index bases[N];
  Index digits[N] = {};

  void set(Index number) {
    UNROLLED(i, N) {
      digits[i] = i + 1 < N ? modulo(number, bases[i]) : number;
      if (i + 1 < N) number = quotient(number, bases[i]);
    }
  }

  void advance() {
    bool carries = true;
    UNROLLED(i, N) {
      digits[i] += carries;
      carries = digits[i] == bases[i];
      if (carries) digits[i] = 0;
    }
  }
};

void run(const Arguments& p) {
  using Input = decltype(p.input)::Type;
  const Index first = (group_id() * threads + thread_id()) * lines_per_thread;
  const Index per_window = p.channels * p.window_z * p.window_y;
  Odometer<7> at{{p.window_y, p.window_z, p.channels, p.windows_x, p.windows_y, p.windows_z, 0}};
  at.set(first);
  Odometer<2> to{{per_window, 0}};
  to.set(first);
  auto row = p.windows.start + p.windows.plane_start(to.digits[1]);
  for (Index left = min(p.lines - first, lines_per_thread); left > 0; --left) {
    if (to.digits[0] == 0) row = p.windows.start + p.windows.plane_start(to.digits[1]);
    const auto [in_y, in_z, channel, window_x, window_y, window_z, batch] = at.digits;
    const Index z = window_z * p.step_z + in_z * p.dilation_z - p.padding_z;
    const Index y = window_y * p.step_y + in_y * p.dilation_y - p.padding_y;
    const bool is_inside = z >= 0 && z < p.size_z && y >= 0 && y < p.size_y;
    const Index start = batch * p.batch_stride + channel * p.channel_stride + z * p.depth_stride;
    for (Index in_x = 0; in_x < p.window_x; ++in_x) {
      const Index x = window_x * p.step_x + in_x * p.dilation_x - p.padding_x;
      Vec<float, 1> value = p.outside;
      if (is_inside && x >= 0 && x < p.size_x) {
        const Vec<Input::Bits, 1> bits = p.input.start[start + index_of(p.input, {0, y, x})];
        value = cast<float>(Input::decode(bits));
      }
      row[to.digits[0] * p.window_x + in_x] = decltype(p.windows)::Type::encode(value)[0];
    }
    at.advance();
    to.advance();
  }
}
