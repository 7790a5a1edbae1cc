// The copies and fills that a call's arguments describe, checked. Queues and command buffers take
// the same ones.
#pragma once

#include "api/opencl/memory.hpp"

namespace plait::opencl {

struct Transfer {
  core::Region from;
  core::Region to;
  Size3 extent;
};

struct Filling {
  std::shared_ptr<core::Buffer> buffer;
  core::Range range;
  ByteView pattern;
  bool is_system_memory = false;  // Which only the CPU reaches.

  void check_reach(const Device& device) const;
};

// An image is filled by a kernel that writes it.
struct ImageFilling {
  core::Kernel kernel;
  Grid grid;

  Grid grid_on(const Device& device) const {
    Grid whole = grid;
    whole.local_size = kernel.code_on(device)->choose_local_size(grid.global_size);
    return whole;
  }
};

// Each of these takes the parameters of the call that it is named for.
Transfer copy_buffer(cl_context context, cl_mem source, cl_mem destination, size_t source_offset,
                     size_t destination_offset, size_t size);
Transfer copy_buffer_rect(cl_context context, cl_mem source, cl_mem destination,
                          const size_t* source_origin, const size_t* destination_origin,
                          const size_t* region, size_t source_row_pitch, size_t source_slice_pitch,
                          size_t destination_row_pitch, size_t destination_slice_pitch);
Transfer copy_image(cl_context context, cl_mem source, cl_mem destination,
                    const size_t* source_origin, const size_t* destination_origin,
                    const size_t* region);
Transfer copy_image_to_buffer(cl_context context, cl_mem image, cl_mem buffer, const size_t* origin,
                              const size_t* region, size_t offset);
Transfer copy_buffer_to_image(cl_context context, cl_mem buffer, cl_mem image, size_t offset,
                              const size_t* origin, const size_t* region);
Filling fill_buffer(cl_context context, cl_mem buffer, const void* pattern, size_t pattern_size,
                    size_t offset, size_t size);
Transfer copy_memory(cl_context context, void* destination, const void* source, size_t size);
Filling fill_memory(cl_context context, void* pointer, const void* pattern, size_t pattern_size,
                    size_t size);
ImageFilling fill_image(cl_context context, cl_mem image, const void* color, const size_t* origin,
                        const size_t* region);

// These are parts of the above, and of transfers to and from the host.
Size3 checked_extent(const size_t* region);
// One side of a rectangular copy. A pitch of zero stands for no gaps.
core::Region rectangle(const size_t* origin, const Size3& extent, size_t row_pitch,
                       size_t slice_pitch);
core::Region in_buffer(const _cl_mem& buffer, core::Region region, const Size3& extent);
// `place` is the offset or the address at which the fill starts.
ByteView checked_pattern(const void* pattern, size_t pattern_size, uint64_t place, size_t size);
Transfer without_overlap(Transfer transfer);

struct ImagePart {
  core::Region region;
  Size3 extent;  // Its rows are in bytes.
};
ImagePart in_image(const _cl_mem& image, const size_t* origin, const size_t* region);
// The host's side of a read or a write of `extent`.
core::Region beside_image(const _cl_mem& image, const Size3& extent, const void* pointer,
                          size_t row_pitch, size_t slice_pitch);

}  // namespace plait::opencl
