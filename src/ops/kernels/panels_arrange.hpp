// Copies quantized rows, given as bytes, into panels. A group makes one panel.
#include "tensors.hpp"

void run(const Arguments& p) {
  const Index per_plane = divide_up(p.rows, panel_height);
  const Index plane = quotient(group_id(), per_plane);
  const Index first_row = modulo(group_id(), per_plane) * panel_height;
  for (Index turn = thread_id(); turn < p.blocks * panel_height; turn += threads) {
    const Index lane = modulo(turn, panel_height);
    const Index block = quotient(turn, panel_height);
    const Place at{plane, min(first_row + lane, p.rows - 1), block * Format::bytes};
    const LoneBlock<Format, 1> source{p.source.start + index_of(p.source, at)};
    GLOBAL uchar* to =
        p.panels.start + (group_id() * p.blocks + block) * panel_height * Format::bytes;
    constexpr int words = Format::bytes / 4;
    for (int word = 0; word < words; ++word) {
      reinterpret_cast<GLOBAL uint*>(to)[word * panel_height + lane] = source.word(word)[0];
    }
    if constexpr (Format::bytes % 4 != 0) {
      reinterpret_cast<GLOBAL RestOf<Format>*>(to + 4 * words * panel_height)[lane] =
          source.rest()[0];
    }
  }
}
