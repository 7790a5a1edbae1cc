// Slabs of a product's operands in shared memory, laid out as tensor cores read them.
//
// A slab is a list of stripes of 128 bytes. Where the operand's depth is adjacent, a stripe is one
// line. Otherwise it is 64 lines at one depth, and each 64 lines have 64 stripes. Within a stripe,
// the pieces of 16 bytes are permuted so that no way of reading them has bank conflicts.
#pragma once

#include "tensors.hpp"

constexpr int stripe_bytes = 128;
constexpr int piece_bytes = 16;

// As an offset from the slab, which starts at a multiple of eight stripes.
inline uint piece_offset(uint stripe, uint piece) {
  return stripe * stripe_bytes + (piece ^ stripe % 8) * piece_bytes;
}

// Copies `bytes` and fills the rest of the piece with zeros.
inline void start_piece(uint to, const GLOBAL void* from, int bytes) {
  if constexpr (target::sm >= 80) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                 "r"(bytes)
                 : "memory");
  } else {
    using Piece = Vec<uint, 4>;
    Piece piece = 0;
    if (bytes == piece_bytes) piece = *static_cast<const GLOBAL Piece*>(from);
    *reinterpret_cast<LOCAL Piece*>(ulong{to}) = piece;
#pragma nounroll
    for (int byte = 0; byte < bytes % piece_bytes; ++byte) {
      reinterpret_cast<LOCAL uchar*>(ulong{to})[byte] =
          static_cast<const GLOBAL uchar*>(from)[byte];
    }
  }
}

// Makes the copies started since the last call a batch.
inline void close_batch() {
  if constexpr (target::sm >= 80) asm volatile("cp.async.commit_group;" ::: "memory");
}

// Waits until all but the latest batches of the whole group can be read.
template <int Latest>
void await_batches() {
  if constexpr (target::sm >= 80) asm volatile("cp.async.wait_group %0;" ::"n"(Latest) : "memory");
  if constexpr (target::sm == 90) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  meet();
}

// Starts this thread's copies for the slab at `corner`. Each run must be aligned to a piece. Past
// the end of the depth the slab gets zeros, and past the last line it keeps whatever it held.
template <int Lines, bool IsAlongDepth, bool HasWholeDepth, class Operand>
void start_slab(uint slab, const Operand& operand, Place corner, Index lines, Index end_depth) {
  constexpr int size = sizeof(typename Operand::Bits);
  constexpr int per_piece = piece_bytes / size;
  constexpr uint stripes_per_turn = threads / 8;
  const uint piece = thread_id() % 8U;
  const uint first_stripe = thread_id() / 8U;
  const uint to = slab + piece_offset(first_stripe, piece);
  const Place start{corner.plane, Index(corner.row + (IsAlongDepth ? first_stripe : piece * 8)),
                    Index(corner.column + (IsAlongDepth ? piece * per_piece : first_stripe))};
  const GLOBAL auto* from = operand.start + index_of(operand, start);

  UNROLLED(turn, divide_up(Lines, stripes_per_turn)) {
    const int stripe = turn * stripes_per_turn;
    if (Lines < stripes_per_turn && first_stripe >= Lines) continue;
    const int line = IsAlongDepth ? stripe : stripe / 64 * 64;
    const int depth = IsAlongDepth ? 0 : stripe % 64;
    const int along =
        HasWholeDepth ? per_piece : clamp(end_depth - (start.column + depth), 0, per_piece);
    const int across = count_before<per_piece>(lines, start.row + line, Lines);
    if (across == 0) continue;
    const bool is_whole = __builtin_constant_p(lines) && lines % per_piece == 0;
    const int count = IsAlongDepth ? along : along == 0 ? 0 : is_whole ? per_piece : across;
    start_piece(to + stripe * stripe_bytes,
                from + (line * operand.row_stride + depth * operand.column_stride), count * size);
  }
}
