// clGetDeviceInfo. Each function answers one family of queries and passes the others on.
#include <climits>

#include "api/opencl/capabilities.hpp"
#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"
#include "api/opencl/newer_names.hpp"
#include "compiler/build.hpp"
#include "compiler/spirv_program.hpp"
#include "device/print_buffer.hpp"

namespace plait::opencl {
namespace {

std::vector<cl_name_version> built_in_kernels() {
  std::vector<cl_name_version> kernels;
  for (const std::string_view name : offered_kernels()) {
    kernels.push_back(name_version(name, CL_EXP_DEFINED_BUILTIN_KERNELS_EXTENSION_VERSION));
  }
  return kernels;
}

// NVIDIA's driver answers these too, but the Khronos headers do not name them.
constexpr cl_device_info copy_engine_count_nv = 0x4007;
constexpr cl_device_info pci_bus_id_nv = 0x4008;
constexpr cl_device_info pci_slot_id_nv = 0x4009;
constexpr cl_device_info pci_domain_id_nv = 0x400A;

// Of cl_ext_float_atomics, which is newer than the headers. The bits are for loads and stores,
// sums, and extremes, in global and in local memory.
constexpr cl_device_info single_atomic_capabilities_ext = 0x4231;
constexpr cl_device_info double_atomic_capabilities_ext = 0x4232;
constexpr cl_device_info half_atomic_capabilities_ext = 0x4233;
constexpr cl_bitfield all_float_atomics = 0b111 | 0b111 << 16;

// Larger program-scope variables work too, while memory lasts.
constexpr uint64_t promised_variable_bytes = 16 << 20;

constexpr cl_device_fp_config basic_fp_config =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;

bool has_feature(std::string_view feature) {
  return std::ranges::count(compiler::opencl_c_features(), feature) != 0;
}

cl_device_atomic_capabilities atomic_capabilities() {
  const auto given = [](std::string_view feature, cl_device_atomic_capabilities bit) {
    return has_feature(feature) ? bit : 0;
  };
  return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
         given("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL) |
         given("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST) |
         given("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE) |
         given("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
}

std::vector<cl_name_version> language_versions() {
  return {name_version("OpenCL C", CL_MAKE_VERSION(1, 0, 0)),
          name_version("OpenCL C", CL_MAKE_VERSION(1, 1, 0)),
          name_version("OpenCL C", CL_MAKE_VERSION(1, 2, 0)),
          name_version("OpenCL C", CL_MAKE_VERSION(3, 0, 0))};
}

std::vector<cl_name_version> language_features() {
  std::vector<cl_name_version> features;
  for (const std::string_view name : compiler::opencl_c_features()) {
    features.push_back(name_version(name, version_number));
  }
  return features;
}

std::vector<cl_name_version> spirv_versions() {
  std::vector<cl_name_version> versions;
  for (unsigned minor = 0; minor <= compiler::newest_spirv_minor; ++minor) {
    versions.push_back(name_version("SPIR-V", CL_MAKE_VERSION(1, minor, 0)));
  }
  return versions;
}

std::string spirv_version_text() {
  std::vector<std::string> words;
  for (const cl_name_version& it : spirv_versions()) {
    words.push_back(fmt::format("SPIR-V_1.{}", CL_VERSION_MINOR(it.version)));
  }
  return fmt::to_string(fmt::join(words, " "));
}

cl_uint native_width(const DeviceInfo& device, size_t element_bytes) {
  if (device.kind != DeviceKind::Cpu) return 1;
  return std::clamp<cl_uint>(device.simd_lanes * sizeof(float) / element_bytes, 1, 16);
}

void answer_nvidia(const DeviceInfo& device, cl_device_info name, const Reply& reply) {
  if (!device.nvidia) refuse_query(name);
  const NvidiaInfo& gpu = *device.nvidia;
  switch (name) {
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
      return reply.value<cl_uint>(gpu.compute_capability_major);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
      return reply.value<cl_uint>(gpu.compute_capability_minor);
    case CL_DEVICE_REGISTERS_PER_BLOCK_NV:
      return reply.value<cl_uint>(gpu.registers_per_group);
    case CL_DEVICE_WARP_SIZE_NV:
      return reply.value<cl_uint>(device.simd_lanes);
    case CL_DEVICE_GPU_OVERLAP_NV:
      return reply.value<cl_bool>(gpu.copy_engines != 0);
    case CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV:
      return reply.value<cl_bool>(gpu.has_watchdog);
    case CL_DEVICE_INTEGRATED_MEMORY_NV:
      return reply.value<cl_bool>(gpu.is_integrated);
    case copy_engine_count_nv:
      return reply.value<cl_uint>(gpu.copy_engines);
    case pci_bus_id_nv:
      return reply.value<cl_uint>(gpu.pci_bus);
    case pci_slot_id_nv:
      return reply.value<cl_uint>(gpu.pci_device << 3);  // Function 0.
    case pci_domain_id_nv:
      return reply.value<cl_uint>(gpu.pci_domain);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
      return reply.value<cl_device_pci_bus_info_khr>(
          {gpu.pci_domain, gpu.pci_bus, gpu.pci_device, 0});
    default:
      refuse_query(name);
  }
}

// Optional features that no device has.
void answer_absent(const DeviceInfo& device, cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_PIPE_SUPPORT:
    case CL_DEVICE_MAX_PIPE_ARGS:
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
      return reply.value<cl_uint>(0);
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
      return reply.value<cl_bitfield>(0);
    case CL_DEVICE_BUILT_IN_KERNELS:
      return reply.text(fmt::to_string(fmt::join(offered_kernels(), ";")));
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
      return reply.list(built_in_kernels());
    default:
      return answer_nvidia(device, name, reply);
  }
}

void answer_kernel_features(const DeviceInfo& device, cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_HALF_FP_CONFIG:
      return reply.value<cl_device_fp_config>(basic_fp_config);
    case single_atomic_capabilities_ext:
    case double_atomic_capabilities_ext:
    case half_atomic_capabilities_ext:
      return reply.value<cl_bitfield>(all_float_atomics);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
      return reply.value<cl_bitfield>(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
                                      CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR);
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
      return reply.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      return reply.value<size_t>(std::min(device.max_allocation_bytes, promised_variable_bytes));
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
      return reply.value<cl_uint>(divide_up(device.max_group_items, sub_group_sizes.front()));
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
      return reply.list(sub_group_sizes);
    case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT:
      return reply.value<cl_version>(CL_MAKE_VERSION(1, 0, 0));
    case CL_DEVICE_IL_VERSION:
      return reply.text(spirv_version_text());
    case CL_DEVICE_ILS_WITH_VERSION:
      return reply.list(spirv_versions());
    default:
      return answer_absent(device, name, reply);
  }
}

void answer_language(const DeviceInfo& device, cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply.text("OpenCL C 1.2 Plait");
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
      return reply.value<cl_version>(CL_MAKE_VERSION(1, 2, 0));
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return reply.list(language_versions());
    case CL_DEVICE_OPENCL_C_FEATURES:
      return reply.list(language_features());
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return reply.value<cl_device_fp_config>(basic_fp_config |
                                              CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return reply.value<cl_device_fp_config>(basic_fp_config | CL_FP_ROUND_TO_ZERO |
                                              CL_FP_ROUND_TO_INF);
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
      return reply.value<cl_bitfield>(atomic_capabilities());
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return reply.value<cl_bitfield>(atomic_capabilities() | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                                      CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
      return reply.value<cl_bool>(has_feature("__opencl_c_generic_address_space"));
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
      return reply.value<cl_bool>(has_feature("__opencl_c_work_group_collective_functions"));
    case CL_DEVICE_PRINTF_BUFFER_SIZE:
      return reply.value<size_t>(print_buffer_bytes);
    // Work-items are what is vectorized, so kernels gain nothing by using vector types.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
      return reply.value<cl_uint>(1);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
      return reply.value<cl_uint>(native_width(device, 1));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
      return reply.value<cl_uint>(native_width(device, 2));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:  // A CPU computes them as floats.
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
      return reply.value<cl_uint>(native_width(device, 4));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
      return reply.value<cl_uint>(native_width(device, 8));
    default:
      return answer_kernel_features(device, name, reply);
  }
}

// Images are buffers with a few more arguments, and need no alignment beyond their texels'.
void answer_images(const DeviceInfo& device, cl_device_info name, const Reply& reply) {
  constexpr size_t largest_texel = 16;
  switch (name) {
    case CL_DEVICE_IMAGE_SUPPORT:
      return reply.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_SAMPLERS:
      return reply.value<cl_uint>(most_image_arguments);
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
      return reply.value<cl_uint>(1);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
      return reply.value<size_t>(longest_image_side);
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
      return reply.value<size_t>(longest_volume_side);
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
      return reply.value<size_t>(
          std::min(longest_image_buffer, device.max_allocation_bytes / largest_texel));
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
      return reply.value<size_t>(most_image_layers);
    default:
      return answer_language(device, name, reply);
  }
}

void answer_memory(const DeviceInfo& device, cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_ADDRESS_BITS:
      return reply.value<cl_uint>(64);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      return reply.value<cl_ulong>(device.memory_bytes);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
      return reply.value<cl_ulong>(device.max_allocation_bytes);
    // Constant buffers are ordinary ones, so larger ones work too. Programs expect a modest number
    // here, and some fill a buffer of that size.
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
      return reply.value<cl_ulong>(std::min<uint64_t>(device.max_allocation_bytes, 64 << 20));
    case CL_DEVICE_MAX_CONSTANT_ARGS:
      return reply.value<cl_uint>(device.max_argument_bytes / sizeof(cl_mem));
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
      return reply.value<cl_uint>(memory_alignment * CHAR_BIT);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:
      return reply.value<cl_uint>(memory_alignment);
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE:
      return reply.value<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE:
      return reply.value<cl_uint>(device.cache_line_bytes);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
      return reply.value<cl_ulong>(device.cache_bytes);
    case CL_DEVICE_LOCAL_MEM_TYPE:
      return reply.value<cl_device_local_mem_type>(device.kind == DeviceKind::Cpu ? CL_GLOBAL
                                                                                  : CL_LOCAL);
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return reply.value<cl_ulong>(device.local_memory_bytes);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
      return reply.value<cl_bool>(device.corrects_memory_errors);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return reply.value<cl_bool>(device.shares_host_memory);
    case CL_DEVICE_SVM_CAPABILITIES:
      return reply.value<cl_bitfield>(svm_capabilities(device));
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
      return reply.value<cl_bitfield>(unified_memory_capabilities(device, name));
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:  // Zero stands for the natural one.
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
      return reply.value<cl_uint>(0);
    default:
      return answer_images(device, name, reply);
  }
}

void answer_execution(const DeviceInfo& device, cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
      return reply.value<cl_uint>(device.clock_megahertz);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
      return reply.value<cl_uint>(device.max_local_size.size());
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return reply.list(device.max_local_size);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return reply.value<size_t>(device.max_group_items);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return reply.value<size_t>(device.simd_lanes);
    case CL_DEVICE_MAX_PARAMETER_SIZE:
      return reply.value<size_t>(device.max_argument_bytes);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
      return reply.value<size_t>(device.timestamp_resolution_ns);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return reply.value<cl_bitfield>(CL_EXEC_KERNEL);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
    case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR:
      return reply.value<cl_bitfield>(supported_queue_flags);
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR:
      return reply.value<cl_bitfield>(0);
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
      return reply.value<cl_bitfield>(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
                                      CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR);
    case CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR:
      return reply.value<cl_bitfield>(updatable_launch_fields);
    default:
      return answer_memory(device, name, reply);
  }
}

void answer_partition(const _cl_device_id& device, cl_device_info name, const Reply& reply) {
  using Properties = std::vector<cl_device_partition_property>;
  switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return reply.value<cl_uint>(device.units.count);
    case CL_DEVICE_PARENT_DEVICE:
      return reply.value<cl_device_id>(device.parent.get());
    case CL_DEVICE_REFERENCE_COUNT:
      return reply.value<cl_uint>(device.user_references);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return reply.value<cl_uint>(device.is_divisible() ? device.units.count : 0);
    case CL_DEVICE_PARTITION_PROPERTIES:
      return reply.list(device.is_divisible()
                            ? Properties{CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS}
                            : Properties{0});
    case CL_DEVICE_PARTITION_TYPE:
      return reply.list(device.partition);
    default:
      return answer_execution(device.info(), name, reply);
  }
}

void get_device_info(cl_device_id handle, cl_device_info name, size_t size, void* value,
                     size_t* size_out) {
  const DeviceInfo& device = checked(handle).info();
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_DEVICE_TYPE:
      return reply.value<cl_device_type>(handle->type());
    case CL_DEVICE_PLATFORM:
      return reply.value<cl_platform_id>(the_platform());
    case CL_DEVICE_NAME:
      return reply.text(device.name);
    case CL_DEVICE_VENDOR:
      return reply.text(device.vendor);
    case CL_DEVICE_VENDOR_ID:
      return reply.value<cl_uint>(device.vendor_id);
    case CL_DEVICE_UUID_KHR:
      return reply.list(device.uuid);
    case CL_DRIVER_UUID_KHR:
      return reply.value<Digest>(Digest().with(version_text));
    case CL_DEVICE_LUID_VALID_KHR:
      return reply.value<cl_bool>(CL_FALSE);
    case CL_DEVICE_LUID_KHR:
      return reply.list(std::array<cl_uchar, CL_LUID_SIZE_KHR>{});
    case CL_DEVICE_NODE_MASK_KHR:
      return reply.value<cl_uint>(0);
    case CL_DRIVER_VERSION:
      return reply.text(PLAIT_VERSION);
    case CL_DEVICE_PROFILE:
      return reply.text("FULL_PROFILE");
    case CL_DEVICE_VERSION:
      return reply.text(version_text);
    case CL_DEVICE_NUMERIC_VERSION:
      return reply.value<cl_version>(version_number);
    // Well-formed, and older than any release of the suite: Plait has not been submitted.
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
      return reply.text("v0000-01-01-00");
    case CL_DEVICE_EXTENSIONS:
      return reply.text(join_names(device_extensions(device)));
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
      return reply.list(device_extensions(device));
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
      return reply.value<cl_bool>(CL_TRUE);
    default:
      return answer_partition(*handle, name, reply);
  }
}

}  // namespace

void add_device_info_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clGetDeviceInfo, get_device_info);
}

}  // namespace plait::opencl
