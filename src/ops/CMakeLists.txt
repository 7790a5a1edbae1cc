find_path(TURBOJPEG_INCLUDE_DIR turbojpeg.h REQUIRED)
target_include_directories(plait SYSTEM PRIVATE ${TURBOJPEG_INCLUDE_DIR})

target_sources(plait PRIVATE boxes.cpp chunked_kernel.cpp colors.cpp convert.cpp gpu_tiling.cpp
  jpeg.cpp kernel_files.cpp kernel_source.cpp onnx.cpp onnx_runtime.cpp panels.cpp plan.cpp product.cpp
  product_cpu.cpp product_dots.cpp product_gpu.cpp product_tensor_cores.cpp set_rows.cpp tensor.cpp)
target_sources(plait PRIVATE formula.cpp recurrence.cpp rotation.cpp sequential.cpp sort.cpp
  unfold.cpp views.cpp)

# The arithmetic of models.
target_sources(plait PRIVATE attention.cpp codebooks.cpp get_rows.cpp target.cpp weight_lines.cpp
  weight_product.cpp weights_quantized.cpp weights_real.cpp)

plait_embed_texts(plait kernel_files.inc kernels/*.hpp)
