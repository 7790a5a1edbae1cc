// The calls of features that Plait does not advertise. A loader calls any slot without looking, so
// each has an entry, which answers as OpenCL 3.0 prescribes for an absent feature.
#include "api/opencl/entry.hpp"

namespace plait::opencl {
namespace {

template <CallName Feature, cl_int Code>
struct Absent {
  template <typename First, typename... Rest>
  std::nullptr_t operator()(First first, Rest... /*rest*/) const {
    if constexpr (requires { first->has_right_type(); }) checked(first);
    refuse(Code, "Plait does not support {}.", std::string_view(Feature.text));
  }
};

template <CallName Feature, cl_int Code = CL_INVALID_OPERATION>
constexpr Absent<Feature, Code> absent;

void add_other_optional_features(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clCreatePipe, absent<"pipes">);
  PLAIT_ENTRY(clEnqueueNativeKernel, absent<"native kernels">);
  PLAIT_ENTRY(clSetDefaultDeviceCommandQueue, absent<"queues on the device">);
  PLAIT_ENTRY(clSetProgramReleaseCallback, absent<"clean-up kernels">);
  PLAIT_ENTRY(clSetCommandQueueProperty, absent<"changing the properties of a queue">);
  constexpr auto no_pipe = absent<"pipes", CL_INVALID_MEM_OBJECT>;
  PLAIT_ENTRY(clGetPipeInfo, no_pipe);
  PLAIT_ENTRY(clCreateSubDevicesEXT, absent<"cl_ext_device_fission", CL_INVALID_VALUE>);
}

void add_graphics_sharing(cl_icd_dispatch& table) {
  constexpr auto sharing = absent<"sharing with OpenGL or EGL">;
  PLAIT_ENTRY(clCreateFromGLBuffer, sharing);
  PLAIT_ENTRY(clCreateFromGLTexture, sharing);
  PLAIT_ENTRY(clCreateFromGLTexture2D, sharing);
  PLAIT_ENTRY(clCreateFromGLTexture3D, sharing);
  PLAIT_ENTRY(clCreateFromGLRenderbuffer, sharing);
  PLAIT_ENTRY(clGetGLObjectInfo, sharing);
  PLAIT_ENTRY(clGetGLTextureInfo, sharing);
  PLAIT_ENTRY(clEnqueueAcquireGLObjects, sharing);
  PLAIT_ENTRY(clEnqueueReleaseGLObjects, sharing);
  PLAIT_ENTRY(clGetGLContextInfoKHR, sharing);
  PLAIT_ENTRY(clCreateEventFromGLsyncKHR, sharing);
  PLAIT_ENTRY(clCreateFromEGLImageKHR, sharing);
  PLAIT_ENTRY(clEnqueueAcquireEGLObjectsKHR, sharing);
  PLAIT_ENTRY(clEnqueueReleaseEGLObjectsKHR, sharing);
  PLAIT_ENTRY(clCreateEventFromEGLSyncKHR, sharing);
}

// Outside Windows these slots have no types. The calls return either a code or a buffer.
void add_direct3d_sharing(cl_icd_dispatch& table) {
  for (void** slot :
       {&table.clGetDeviceIDsFromD3D10KHR, &table.clEnqueueAcquireD3D10ObjectsKHR,
        &table.clEnqueueReleaseD3D10ObjectsKHR, &table.clGetDeviceIDsFromD3D11KHR,
        &table.clEnqueueAcquireD3D11ObjectsKHR, &table.clEnqueueReleaseD3D11ObjectsKHR,
        &table.clGetDeviceIDsFromDX9MediaAdapterKHR, &table.clEnqueueAcquireDX9MediaSurfacesKHR,
        &table.clEnqueueReleaseDX9MediaSurfacesKHR}) {
    *slot = reinterpret_cast<void*>(+[]() -> cl_int { return CL_INVALID_OPERATION; });
  }
  for (void** slot : {&table.clCreateFromD3D10BufferKHR, &table.clCreateFromD3D10Texture2DKHR,
                      &table.clCreateFromD3D10Texture3DKHR, &table.clCreateFromD3D11BufferKHR,
                      &table.clCreateFromD3D11Texture2DKHR, &table.clCreateFromD3D11Texture3DKHR,
                      &table.clCreateFromDX9MediaSurfaceKHR}) {
    *slot = reinterpret_cast<void*>(+[]() -> cl_mem { return nullptr; });
  }
}

}  // namespace

void add_absent_entries(cl_icd_dispatch& table) {
  add_other_optional_features(table);
  add_graphics_sharing(table);
  add_direct3d_sharing(table);
}

}  // namespace plait::opencl
