#include "ops/panels.hpp"

#include <cstring>

#include "backend/common/host_machine.hpp"
#include "base/in_parallel.hpp"
#include "ops/counting.hpp"

namespace plait::ops {
namespace {

int64_t count_rows(const Tensor& tensor) {
  return tensor.span() / tensor.columns().size.value;
}

int64_t row_bytes(const Tensor& tensor) {
  return tensor.columns().size.value / block_size(tensor.type) * block_bytes(tensor.type);
}

// Where a block's whole words start.
int first_word_of(Type type) {
  const bool has_rest_last =
      type == Type::Q3_K || type == Type::Q6_K || type == Type::TQ1_0 || type == Type::TQ2_0;
  return has_rest_last ? 0 : block_bytes(type) % 4;
}

// How many rows, in whole panels, take about so many bytes.
int64_t rows_in(const Tensor& tensor, int64_t bytes) {
  return std::max<int64_t>(bytes / row_bytes(tensor) / panel_height, 1) * panel_height;
}

void move_rows(const Tensor& tensor, int64_t first, int64_t end, auto move) {
  const int64_t pitch = row_bytes(tensor);
  const int64_t bytes = block_bytes(tensor.type);
  const int64_t words = bytes / 4;
  const int64_t rest = bytes % 4;
  const int64_t first_word = first_word_of(tensor.type);
  for (int64_t row = first; row < end; ++row) {
    const int64_t lane = row % panel_height;
    for (int64_t block = 0; block < pitch; block += bytes) {
      const int64_t in_rows = row * pitch + block;
      const int64_t in_panels = (row - lane) * pitch + block * panel_height;
      for (int64_t word = 0; word < words; ++word) {
        move(in_rows + first_word + 4 * word, in_panels + 4 * (word * panel_height + lane), 4);
      }
      for (int64_t byte = 0; byte < rest; ++byte) {
        move(in_rows + (first_word == 0 ? 4 * words : 0) + byte,
             in_panels + 4 * words * panel_height + lane * rest + byte, 1);
      }
    }
  }
}

// Calls `move(place in rows, place in panels, bytes)` for all of a tensor, on several threads.
void for_each_piece(const Tensor& tensor, auto move) {
  const int64_t rows = count_rows(tensor);
  const int64_t step = rows_in(tensor, 1 << 20);
  for_each_in_parallel(pieces(rows, step), backend::HostMachine::get().usable_cores,
                       [&](size_t index) {
                         const int64_t first = static_cast<int64_t>(index) * step;
                         move_rows(tensor, first, std::min(first + step, rows), move);
                       });
}

}  // namespace

bool can_lie_in_panels(const Tensor& tensor) {
  if (!is_quantized(tensor.type) || tensor.rank() < 2) return false;
  const std::vector<int64_t> shape = tensor.shape();
  const Tensor packed =
      Tensor::packed(tensor.type, std::vector<Extent>(shape.begin(), shape.end()));
  return packed.span() > 0 && tensor.has_strides_of(packed) &&
         (tensor.planes().value == 1 || tensor.rows().size.value % panel_height == 0);
}

int64_t bytes_in_panels(const Tensor& tensor) {
  return padded(count_rows(tensor), panel_height) * row_bytes(tensor);
}

std::vector<Tensor> cut_between_panels(const Tensor& tensor, int64_t bytes) {
  const int64_t step = rows_in(tensor, bytes);
  std::vector<Tensor> parts;
  for (int64_t left = count_rows(tensor); left > 0; left -= step) {
    parts.push_back(Tensor::packed(tensor.type, {std::min(left, step), tensor.columns().size}));
  }
  return parts;
}

void arrange_in_panels(const Tensor& tensor, const std::byte* rows, std::byte* panels) {
  const int64_t whole = count_rows(tensor) / panel_height * panel_height * row_bytes(tensor);
  std::fill(panels + whole, panels + bytes_in_panels(tensor), std::byte());
  for_each_piece(tensor, [=](int64_t in_rows, int64_t in_panels, size_t bytes) {
    std::memcpy(panels + in_panels, rows + in_rows, bytes);
  });
}

void arrange_in_rows(const Tensor& tensor, const std::byte* panels, std::byte* rows) {
  for_each_piece(tensor, [=](int64_t in_rows, int64_t in_panels, size_t bytes) {
    std::memcpy(rows + in_rows, panels + in_panels, bytes);
  });
}

}  // namespace plait::ops
