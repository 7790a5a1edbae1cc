// What an ICD loader sees: the dispatch table and the three functions that lead to it.
#include "api/opencl/entry.hpp"

namespace plait::opencl {
namespace {

ExtensionTable make_extension_table() {
  ExtensionTable table{{"clIcdGetPlatformIDsKHR", reinterpret_cast<void*>(clIcdGetPlatformIDsKHR)},
                       {"clGetPlatformInfo", reinterpret_cast<void*>(clGetPlatformInfo)}};
  for (const auto add_extensions :
       {add_defined_kernel_extensions, add_shared_memory_extensions, add_kernel_argument_extensions,
        add_enqueue_copy_extensions, add_enqueue_map_extensions, add_command_buffer_extensions,
        add_command_launch_extensions, add_queue_extensions, add_enqueue_kernel_extensions,
        add_il_extensions}) {
    add_extensions(table);
  }
  return table;
}

void* CL_API_CALL find_function(const char* name) {
  // Never destroyed: users' static destructors may need it.
  static const auto& table = *new ExtensionTable(make_extension_table());
  return name != nullptr && table.contains(name) ? table.at(name) : nullptr;
}

void* CL_API_CALL find_platform_function(cl_platform_id platform, const char* name) {
  return is_valid(platform) ? find_function(name) : nullptr;
}

cl_icd_dispatch make_dispatch_table() {
  cl_icd_dispatch table{};
  table.clGetExtensionFunctionAddress = find_function;
  table.clGetExtensionFunctionAddressForPlatform = find_platform_function;
  for (const auto add_entries : {add_platform_entries,       add_device_entries,
                                 add_device_info_entries,    add_context_entries,
                                 add_queue_entries,          add_memory_entries,
                                 add_shared_memory_entries,  add_buffer_entries,
                                 add_image_entries,          add_sampler_entries,
                                 add_program_entries,        add_program_build_entries,
                                 add_kernel_entries,         add_kernel_argument_entries,
                                 add_event_entries,          add_enqueue_entries,
                                 add_enqueue_copy_entries,   add_enqueue_map_entries,
                                 add_enqueue_kernel_entries, add_il_entries,
                                 add_sub_group_info_entries, add_absent_entries}) {
    add_entries(table);
  }
  return table;
}

}  // namespace

const cl_icd_dispatch dispatch_table = make_dispatch_table();

}  // namespace plait::opencl

cl_int CL_API_CALL clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id* platforms,
                                          cl_uint* count) {
  return plait::opencl::dispatch_table.clGetPlatformIDs(capacity, platforms, count);
}

cl_int CL_API_CALL clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size,
                                     void* value, size_t* size_out) {
  return plait::opencl::dispatch_table.clGetPlatformInfo(platform, name, size, value, size_out);
}

void* CL_API_CALL clGetExtensionFunctionAddress(const char* name) {
  return plait::opencl::find_function(name);
}
