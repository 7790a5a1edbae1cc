#include "api/opencl/failure.hpp"

#include "api/opencl/objects.hpp"
#include "base/log.hpp"

namespace plait::opencl {
namespace {

cl_int report(std::string_view call, cl_context context, cl_int code, const char* reason) noexcept {
  try {
    const std::string sentence = fmt::format("{} failed with {}: {}", call, code, reason);
    log(LogLevel::FailedCall, "{}", sentence);
    if (context != nullptr && context->notify != nullptr) {
      context->notify(sentence.c_str(), nullptr, 0, context->notify_data);
    }
  } catch (...) {
    write_log(reason);
  }
  return code;
}

}  // namespace

void throw_failure(cl_int code, fmt::string_view format, fmt::format_args arguments) {
  throw Failure(code, fmt::vformat(format, arguments));
}

cl_int code_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::InvalidArgument:
      return CL_INVALID_VALUE;
    case ErrorKind::InvalidOptions:
      return CL_INVALID_BUILD_OPTIONS;
    case ErrorKind::InvalidBinary:
      return CL_INVALID_BINARY;
    case ErrorKind::BuildFailed:
      return CL_INVALID_PROGRAM_EXECUTABLE;
    case ErrorKind::Unsupported:
      return CL_INVALID_OPERATION;
    case ErrorKind::OutOfHostMemory:
      return CL_OUT_OF_HOST_MEMORY;
    case ErrorKind::OutOfDeviceMemory:
      return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    case ErrorKind::DependencyFailed:
      return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    case ErrorKind::OutOfResources:
    case ErrorKind::DeviceLost:
    case ErrorKind::Io:
    case ErrorKind::Internal:
      break;
  }
  return CL_OUT_OF_RESOURCES;
}

cl_int report_exception(std::string_view call, cl_context context) noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return report(call, context, failure.code(), failure.what());
  } catch (const ops::Misfit& misfit) {
    return report(call, context, code_for(misfit.aspect()), misfit.what());
  } catch (const Error& error) {
    return report(call, context, code_for(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return report(call, context, CL_OUT_OF_HOST_MEMORY, "The host is out of memory.");
  } catch (const std::length_error&) {
    return report(call, context, CL_OUT_OF_HOST_MEMORY, "A size is beyond any host's memory.");
  } catch (const std::exception& error) {
    return report(call, context, CL_OUT_OF_RESOURCES, error.what());
  } catch (...) {
    return report(call, context, CL_OUT_OF_RESOURCES, "A callback threw an exception.");
  }
}

}  // namespace plait::opencl
