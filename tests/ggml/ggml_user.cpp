// A program that knows nothing of Plait. As llama.cpp does, it loads plug-ins only if no back end
// is linked in. It prints the name of the first GPU and, if given an argument, computes there.
#include <cstdio>

#include <ggml-alloc.h>
#include <ggml-backend.h>

int main(int argc, char**) {
  if (ggml_backend_reg_count() == 0) ggml_backend_load_all();
  for (size_t index = 0; index < ggml_backend_dev_count(); ++index) {
    ggml_backend_dev_t device = ggml_backend_dev_get(index);
    const auto type = ggml_backend_dev_type(device);
    if (type != GGML_BACKEND_DEVICE_TYPE_GPU && type != GGML_BACKEND_DEVICE_TYPE_IGPU) continue;
    std::printf("%s", ggml_backend_dev_name(device));
    if (argc == 1) return 0;

    ggml_backend_t backend = ggml_backend_dev_init(device, nullptr);
    ggml_context* context = ggml_init({1 << 20, nullptr, true});
    ggml_tensor* sum = ggml_sum_rows(context, ggml_arange(context, 1, 11, 1));
    ggml_cgraph* graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, sum);
    ggml_backend_alloc_ctx_tensors(context, backend);
    ggml_backend_graph_compute(backend, graph);
    float result = 0;
    ggml_backend_tensor_get(sum, &result, 0, sizeof result);
    std::printf(" %g", result);
    return 0;
  }
  return 1;
}
