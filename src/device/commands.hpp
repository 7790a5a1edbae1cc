// The work that a stream runs. Commands are plain values, and a back end trusts them: the core has
// checked every range and size.
//
// Spans need only last for the call that takes the command. What pointers refer to (code, memory,
// host ranges, timestamps, streams) the caller keeps alive until the command has completed.
#pragma once

#include <span>
#include <variant>

#include "device/interleaving.hpp"

namespace plait {

class Code;
class Memory;
class NativeCommands;
class Stream;
class Timestamp;

// A point on a stream's counter. Tick 0 is complete from the start.
using Tick = uint64_t;

struct Grid {
  uint32_t dimensions = 1;
  Size3 global_offset{0, 0, 0};
  // Work-items: not zero, and a multiple of the local size unless the code is for uneven groups.
  Size3 global_size{1, 1, 1};
  Size3 local_size{1, 1, 1};

  Grid for_threads(const Interleaving& way) const {
    return {dimensions, global_offset, way.global_threads(global_size),
            way.local_threads(local_size)};
  }
};

struct Binding {
  uint32_t parameter = 0;  // The index of a Buffer parameter.
  Memory* memory = nullptr;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t lead = 0;  // So much of that size lies before the offset.
};

struct Dispatch {
  const Code* code = nullptr;
  Grid grid;
  ByteView arguments;  // The kernel's whole argument block.
  std::span<const Binding> bindings;
  uint64_t dynamic_local_bytes = 0;
  bool reaches_unbound_memory = false;  // By addresses that it is given or loads.
};

// One side of a copy: memory of the stream's device or, if that is null, any host memory.
struct Place {
  Memory* memory = nullptr;
  std::byte* host = nullptr;
  uint64_t offset = 0;
  uint64_t row_pitch = 0;  // The pitches matter only where there are several rows or slices.
  uint64_t slice_pitch = 0;
};

// Host memory is read and written when the command runs, not when it is submitted.
struct Copy {
  Place from;
  Place to;
  Size3 extent{0, 1, 1};  // Bytes in a row, rows, slices.
};

struct Fill {
  Memory* memory = nullptr;
  uint64_t offset = 0;  // The offset and the size are multiples of the pattern's size.
  uint64_t size = 0;
  ByteView pattern;  // A power of two of bytes, at most 128.
};

// Holds back later commands until an already submitted tick of another stream, of any device, has
// completed. If that tick fails, this stream fails too.
struct Wait {
  Stream* stream = nullptr;
  Tick tick = 0;
};

struct WriteTimestamp {
  Timestamp* timestamp = nullptr;
};

// Runs in order with the stream's other commands. It may not throw or call into a back end.
struct HostCall {
  void (*function)(void*) = nullptr;
  void* context = nullptr;
};

// Runs work that was recorded in the terms of the device's own driver.
struct Native {
  const NativeCommands* commands = nullptr;
};

using Command = std::variant<Dispatch, Copy, Fill, Wait, WriteTimestamp, HostCall, Native>;

}  // namespace plait
