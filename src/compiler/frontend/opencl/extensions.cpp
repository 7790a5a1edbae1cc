#include <array>

#include "compiler/build.hpp"

namespace plait::compiler {

std::span<const std::string_view> opencl_c_extensions() {
  static constexpr auto names = std::to_array<std::string_view>({
      "cl_khr_3d_image_writes",
      "cl_khr_byte_addressable_store",
      "cl_khr_depth_images",
      "cl_khr_fp64",
      "cl_khr_global_int32_base_atomics",
      "cl_khr_global_int32_extended_atomics",
      "cl_khr_local_int32_base_atomics",
      "cl_khr_local_int32_extended_atomics",
      "cl_khr_int64_base_atomics",
      "cl_khr_int64_extended_atomics",
      "cl_khr_srgb_image_writes",
  });
  return names;
}

std::span<const std::string_view> opencl_c_features() {
  static constexpr auto names = std::to_array<std::string_view>({
      "__opencl_c_3d_image_writes",
      "__opencl_c_atomic_order_acq_rel",
      "__opencl_c_atomic_order_seq_cst",
      "__opencl_c_atomic_scope_device",
      "__opencl_c_fp64",
      "__opencl_c_images",
      "__opencl_c_int64",
      "__opencl_c_read_write_images",
  });
  return names;
}

}  // namespace plait::compiler
