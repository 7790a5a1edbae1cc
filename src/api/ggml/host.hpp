#pragma once

#include <span>

#include "api/ggml/abi.hpp"

namespace plait::ggml {

// X(name, result, parameters...)
#define PLAIT_GGML_FUNCTIONS(X)                                                                \
  X(ggml_backend_buffer_free, void, abi::Buffer*)                                              \
  X(ggml_backend_buffer_get_size, size_t, abi::Buffer*)                                        \
  X(ggml_backend_buffer_get_usage, abi::Usage, abi::Buffer*)                                   \
  X(ggml_backend_buffer_init, abi::Buffer*, abi::BufferType*, abi::BufferTable, void*, size_t) \
  X(ggml_blck_size, int64_t, int)                                                              \
  X(ggml_get_type_traits, const abi::TypeTraits*, int)                                         \
  X(ggml_graph_n_nodes, int, abi::Graph*)                                                      \
  X(ggml_graph_nodes, abi::Tensor**, abi::Graph*)                                              \
  X(ggml_nbytes, size_t, const abi::Tensor*)                                                   \
  X(ggml_op_desc, const char*, const abi::Tensor*)                                             \
  X(ggml_op_name, const char*, int)                                                            \
  X(ggml_tensor_overhead, size_t, void)                                                        \
  X(ggml_type_name, const char*, int)                                                          \
  X(ggml_type_size, size_t, int)                                                               \
  X(ggml_version, const char*, void)

// The ggml that the process has loaded. Plait does not link it.
struct Host {
#define PLAIT_DECLARE_FUNCTION(name, Result, ...) Result (*name)(__VA_ARGS__) = nullptr;
  PLAIT_GGML_FUNCTIONS(PLAIT_DECLARE_FUNCTION)
#undef PLAIT_DECLARE_FUNCTION

  int api_version = 0;
  size_t buffer_context_word = 0;

  void* context_of(abi::Buffer* buffer) const { return buffer->words[buffer_context_word]; }
  std::span<abi::Tensor*> nodes_of(abi::Graph* graph) const {
    return {ggml_graph_nodes(graph), static_cast<size_t>(ggml_graph_n_nodes(graph))};
  }
};

// Throws Unsupported, and says why, unless there is a ggml whose layout Plait knows.
const Host& host();

}  // namespace plait::ggml
