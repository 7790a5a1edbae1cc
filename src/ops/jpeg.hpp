// JPEG through libjpeg-turbo, on the host. Images are packed 8-bit RGB, top row first.
#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

// Whether the library was found. The functions below need it.
bool has_jpeg();

// Which of the plan's buffers.
struct JpegBuffers {
  unsigned image = 0;
  unsigned jpeg = 0;
  unsigned jpeg_size = 0;  // One U64.
};

// A run fails if the data is damaged or a buffer is too small for it.
void encode_jpeg(Plan& plan, int width, int height, int quality, const JpegBuffers& buffers);
void decode_jpeg(Plan& plan, const JpegBuffers& buffers);

}  // namespace plait::ops
