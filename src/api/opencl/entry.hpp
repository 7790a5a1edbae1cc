// Puts C++ functions into the dispatch table. This is the C boundary: no exception passes it.
//
// Such a function takes the entry point's parameters and throws to fail. It returns nothing where
// the entry point returns a code, and leaves out a last parameter that only receives the code.
#pragma once

#include <algorithm>
#include <tuple>

#include "api/opencl/objects.hpp"

namespace plait::opencl {

template <size_t Size>
struct CallName {
  constexpr CallName(const char (&name)[Size]) { std::copy_n(name, Size, text); }
  char text[Size]{};
};

// The context whose callback hears of a call's failure, going by its first argument.
template <typename First, typename... Rest>
cl_context context_of(First first, Rest... /*rest*/) {
  if constexpr (std::is_same_v<First, cl_context>) {
    return is_valid(first) ? first : nullptr;
  } else if constexpr (requires { first->context; }) {
    return is_valid(first) ? first->context.get() : nullptr;
  } else {
    return nullptr;
  }
}

inline cl_context context_of() {
  return nullptr;
}

// Of clWaitForEvents.
inline cl_context context_of(cl_uint count, const cl_event* events) {
  return count != 0 && events != nullptr ? context_of(events[0]) : nullptr;
}

template <CallName Name, auto Function, typename... Args>
cl_int CL_API_CALL call_for_code(Args... args) {
  try {
    Function(args...);
    return CL_SUCCESS;
  } catch (...) {
    return report_exception(Name.text, context_of(args...));
  }
}

template <CallName Name, auto Function, typename Result, typename... Args>
Result CL_API_CALL call_for_result(Args... args) {
  const std::tuple arguments(args...);
  cl_int code = CL_SUCCESS;
  Result result = nullptr;
  try {
    result = [&]<size_t... Index>(std::index_sequence<Index...>) {
      // A function that can fail and still have a result takes the code to set.
      if constexpr (requires { Function(std::get<Index>(arguments)..., code); }) {
        return Function(std::get<Index>(arguments)..., code);
      } else {
        return Function(std::get<Index>(arguments)...);
      }
    }(std::make_index_sequence<sizeof...(Args) - 1>());
  } catch (...) {
    code = report_exception(Name.text, context_of(args...));
  }
  if (cl_int* code_out = std::get<sizeof...(Args) - 1>(arguments)) *code_out = code;
  return result;
}

template <CallName Name, auto Function, typename Result, typename... Args>
void install(Result(CL_API_CALL*& slot)(Args...)) {
  if constexpr (std::is_same_v<Result, cl_int>) {
    slot = call_for_code<Name, Function, Args...>;
  } else {
    slot = call_for_result<Name, Function, Result, Args...>;
  }
}

#define PLAIT_ENTRY(name, ...) install<#name, __VA_ARGS__>(table.name)

// The functions that programs look up by name.
using ExtensionTable = std::map<std::string_view, void*>;

// Its type follows from the function's.
template <CallName Name, auto Function, typename Result, typename... Args>
void* extension_entry(Result (* /*function*/)(Args...)) {
  if constexpr (std::is_void_v<Result>) {
    return reinterpret_cast<void*>(call_for_code<Name, Function, Args...>);
  } else if constexpr ((std::is_same_v<Args, cl_int&> || ...)) {
    return reinterpret_cast<void*>(
        call_for_result<Name, Function, Result,
                        std::conditional_t<std::is_reference_v<Args>, cl_int*, Args>...>);
  } else {
    return reinterpret_cast<void*>(call_for_result<Name, Function, Result, Args..., cl_int*>);
  }
}

#define PLAIT_EXTENSION(name, ...) table[#name] = extension_entry<#name, __VA_ARGS__>(__VA_ARGS__)

void add_defined_kernel_extensions(ExtensionTable& table);
void add_il_extensions(ExtensionTable& table);
void add_queue_extensions(ExtensionTable& table);
void add_enqueue_kernel_extensions(ExtensionTable& table);
void add_shared_memory_extensions(ExtensionTable& table);
void add_kernel_argument_extensions(ExtensionTable& table);
void add_enqueue_copy_extensions(ExtensionTable& table);
void add_enqueue_map_extensions(ExtensionTable& table);
void add_command_buffer_extensions(ExtensionTable& table);
void add_command_launch_extensions(ExtensionTable& table);

void add_platform_entries(cl_icd_dispatch& table);
void add_device_entries(cl_icd_dispatch& table);
void add_device_info_entries(cl_icd_dispatch& table);
void add_context_entries(cl_icd_dispatch& table);
void add_queue_entries(cl_icd_dispatch& table);
void add_shared_memory_entries(cl_icd_dispatch& table);
void add_memory_entries(cl_icd_dispatch& table);
void add_buffer_entries(cl_icd_dispatch& table);
void add_image_entries(cl_icd_dispatch& table);
void add_sampler_entries(cl_icd_dispatch& table);
void add_program_entries(cl_icd_dispatch& table);
void add_program_build_entries(cl_icd_dispatch& table);
void add_kernel_entries(cl_icd_dispatch& table);
void add_kernel_argument_entries(cl_icd_dispatch& table);
void add_il_entries(cl_icd_dispatch& table);
void add_sub_group_info_entries(cl_icd_dispatch& table);
void add_event_entries(cl_icd_dispatch& table);
void add_enqueue_entries(cl_icd_dispatch& table);
void add_enqueue_copy_entries(cl_icd_dispatch& table);
void add_enqueue_map_entries(cl_icd_dispatch& table);
void add_enqueue_kernel_entries(cl_icd_dispatch& table);
void add_absent_entries(cl_icd_dispatch& table);

}  // namespace plait::opencl
