// How quantized weights lie for products, on every device.
//
// A panel is 16 rows, and takes the same bytes as they did. For each block it holds the rows' first
// 32-bit words side by side, then their second words, and so on; last come the one or two bytes
// that a block may have beyond whole words. So a vector load gives one word for each of its rows.
#pragma once

#include "ops/tensor.hpp"

namespace plait::ops {

constexpr int panel_height = 16;

// Whether a tensor is quantized, has no gaps, and is one matrix or matrices of whole panels.
bool can_lie_in_panels(const Tensor& tensor);
// What it then takes: the last panel is whole.
int64_t bytes_in_panels(const Tensor& tensor);
// Its consecutive parts of at most so many bytes, or of one panel. Each can be arranged by itself.
std::vector<Tensor> cut_between_panels(const Tensor& tensor, int64_t bytes);

// Between `tensor.bytes()` of rows and `bytes_in_panels(tensor)` of panels, which do not overlap.
void arrange_in_panels(const Tensor& tensor, const std::byte* rows, std::byte* panels);
void arrange_in_rows(const Tensor& tensor, const std::byte* panels, std::byte* rows);

}  // namespace plait::ops
