// The registry and allocator calls of early ggml, for programs that found them under this name.
// They work on top of today's ggml, and list Plait's devices among the others.
#pragma once

#include <ggml-alloc.h>
#include <stdlib.h>

#include "ggml-plait.h"

static inline size_t ggml_backend_reg_get_count(void) {
  if (!ggml_backend_reg_count()) ggml_backend_load_all();
  if (!ggml_backend_reg_by_name("Plait")) ggml_backend_register(ggml_backend_plait_reg());
  return ggml_backend_dev_count();
}

static inline ggml_backend_dev_t ggml_backend_reg_get_device(size_t index) {
  GGML_ASSERT(index < ggml_backend_reg_get_count());
  return ggml_backend_dev_get(index);
}

static inline const char* ggml_backend_reg_get_name(size_t index) {
  return ggml_backend_dev_name(ggml_backend_reg_get_device(index));
}

static inline ggml_backend_t ggml_backend_reg_init_backend(size_t index, const char* parameters) {
  return ggml_backend_dev_init(ggml_backend_reg_get_device(index), parameters);
}

static inline ggml_backend_buffer_type_t ggml_backend_reg_get_default_buffer_type(size_t index) {
  return ggml_backend_dev_buffer_type(ggml_backend_reg_get_device(index));
}

static inline bool ggml_backend_buft_supports_backend(ggml_backend_buffer_type_t type,
                                                      ggml_backend_t backend) {
  return ggml_backend_supports_buft(backend, type);
}

typedef struct ggml_tallocr* ggml_tallocr_t;

static inline ggml_tallocr_t ggml_tallocr_new_from_buffer(ggml_backend_buffer_t buffer) {
  ggml_tallocr_t allocator = (ggml_tallocr_t)malloc(sizeof *allocator);
  if (allocator) *allocator = ggml_tallocr_new(buffer);
  return allocator;
}

static inline void ggml_tallocr_free(ggml_tallocr_t allocator) {
  free(allocator);
}
