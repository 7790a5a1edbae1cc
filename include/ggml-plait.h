// Plait's back end for ggml, for programs that link it: pkg-config plait-ggml, or plait::ggml in
// CMake. Programs that call ggml_backend_load_all() need only GGML_BACKEND_PATH.
#pragma once

#include <ggml-backend.h>

#ifdef __cplusplus
extern "C" {
#endif

// To pass to ggml_backend_register(). Null, with a message, if Plait does not know this ggml.
ggml_backend_reg_t ggml_backend_plait_reg(void);

// A back end on one of the registry's devices, or null if there is no such device.
ggml_backend_t ggml_backend_plait_init(size_t device);

bool ggml_backend_is_plait(ggml_backend_t backend);

// How many graphs all of Plait's back ends in this process have computed.
uint64_t ggml_backend_plait_graph_count(void);

#ifdef __cplusplus
}
#endif
