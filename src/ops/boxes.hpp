#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

// Greedy non-maximum suppression. Of the boxes whose score is above `score_threshold`, it takes the
// best (the first, among equals), drops those whose intersection over union with it is above
// `overlap_threshold`, and repeats.
struct BoxSuppression {
  uint64_t count = 0;
  uint64_t most = 0;  // To take.
  float score_threshold = 0;
  float overlap_threshold = 0;

  // Which of the plan's buffers.
  unsigned boxes = 0;    // Four I32 each: x, y, width and height.
  unsigned scores = 1;   // F32.
  unsigned found = 2;    // One I32.
  unsigned indices = 3;  // An I32 for each box taken, best first.
};

void suppress_boxes(Plan& plan, const BoxSuppression& task);

}  // namespace plait::ops
