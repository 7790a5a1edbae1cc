// The part of the CUDA driver API that Plait uses, as a table of functions. The declarations are
// our own, so that building needs no toolkit; names and values follow cuda.h.
#pragma once

#include <array>
#include <string_view>

#include "base/bytes.hpp"

namespace plait::backend::cuda {

struct ContextHandle;
struct EventHandle;
struct FunctionHandle;
struct GraphHandle;
struct GraphExecHandle;
struct LinkHandle;
struct ModuleHandle;
struct NodeHandle;
struct StreamHandle;

using Address = uint64_t;

enum class Result : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NoDevice = 100,
  InvalidPtx = 218,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
};

enum class DeviceAttribute : int {
  MaxThreadsPerBlock = 1,
  MaxBlockDimX = 2,
  MaxBlockDimY = 3,
  MaxBlockDimZ = 4,
  WarpSize = 10,
  MaxRegistersPerBlock = 12,
  ClockRate = 13,
  MultiprocessorCount = 16,
  KernelExecTimeout = 17,
  Integrated = 18,
  EccEnabled = 32,
  PciBusId = 33,
  PciDeviceId = 34,
  L2CacheSize = 38,
  AsyncEngineCount = 40,
  PciDomainId = 50,
  ComputeCapabilityMajor = 75,
  ComputeCapabilityMinor = 76,
  MaxSharedMemoryPerBlockOptin = 97,
};

enum class FunctionAttribute : int {
  MaxThreadsPerBlock = 0,
  SharedSizeBytes = 1,
  LocalSizeBytes = 3,
  MaxDynamicSharedSizeBytes = 8,
};

enum class PointerAttribute : int { RangeStartAddr = 11, RangeSize = 12 };
enum class JitOption : int { ErrorLogBuffer = 5, ErrorLogBufferSizeBytes = 6, Target = 9 };

constexpr uintptr_t jit_target_hopper = 0x10000 + 90;
constexpr unsigned stream_non_blocking = 1;
constexpr unsigned event_disable_timing = 2;
constexpr unsigned host_alloc_portable_and_mapped = 3;
constexpr int jit_input_ptx = 1;
constexpr int memory_type_unified = 4;

// CUDA_MEMCPY3D.
struct BoxCopy {
  struct Side {
    std::array<size_t, 4> origin_and_level{};
    int memory_type = memory_type_unified;
    void* host = nullptr;
    Address address = 0;
    void* array = nullptr;
    void* reserved = nullptr;
    size_t pitch = 0;
    size_t height = 0;
  };

  Side from;
  Side to;
  std::array<size_t, 3> extent;
};

// CUDA_KERNEL_NODE_PARAMS_v2.
struct KernelNode {
  FunctionHandle* function = nullptr;
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  void** parameters = nullptr;
  std::array<void*, 3> unused{};
};

// CUgraphEdgeData, for a kernel that may start before the one that it follows has ended.
struct ProgrammaticEdge {
  uint8_t from_port = 1;
  uint8_t to_port = 0;
  uint8_t type = 1;
  std::array<uint8_t, 5> reserved{};
};

// X(exported name, parameters). Each returns a Result.
#define PLAIT_CUDA_FUNCTIONS(X)                                                                    \
  X(cuInit, unsigned flags)                                                                        \
  X(cuDriverGetVersion, int* version)                                                              \
  X(cuGetErrorString, Result error, const char** text)                                             \
  X(cuDeviceGetCount, int* count)                                                                  \
  X(cuDeviceGet, int* device, int ordinal)                                                         \
  X(cuDeviceGetName, char* name, int size, int device)                                             \
  X(cuDeviceGetUuid_v2, std::array<std::byte, 16>* uuid, int device)                               \
  X(cuDeviceTotalMem_v2, size_t* bytes, int device)                                                \
  X(cuDeviceGetAttribute, int* value, DeviceAttribute attribute, int device)                       \
  X(cuDevicePrimaryCtxRetain, ContextHandle** context, int device)                                 \
  X(cuDevicePrimaryCtxRelease_v2, int device)                                                      \
  X(cuCtxPushCurrent_v2, ContextHandle* context)                                                   \
  X(cuCtxPopCurrent_v2, ContextHandle** context)                                                   \
  X(cuMemGetInfo_v2, size_t* free, size_t* total)                                                  \
  X(cuMemAlloc_v2, Address* address, size_t size)                                                  \
  X(cuMemFree_v2, Address address)                                                                 \
  X(cuMemHostAlloc, void** address, size_t size, unsigned flags)                                   \
  X(cuMemFreeHost, void* address)                                                                  \
  X(cuPointerGetAttributes, unsigned count, PointerAttribute* attributes, void** values,           \
    Address address)                                                                               \
  X(cuMemcpyAsync, Address to, Address from, size_t size, StreamHandle* stream)                    \
  X(cuMemcpy3DAsync_v2, const BoxCopy* copy, StreamHandle* stream)                                 \
  X(cuMemsetD8Async, Address to, uint8_t value, size_t count, StreamHandle* stream)                \
  X(cuMemsetD16Async, Address to, uint16_t value, size_t count, StreamHandle* stream)              \
  X(cuMemsetD32Async, Address to, uint32_t value, size_t count, StreamHandle* stream)              \
  X(cuLinkCreate_v2, unsigned count, JitOption* options, void** values, LinkHandle** link)         \
  X(cuLinkAddData_v2, LinkHandle* link, int type, void* data, size_t size, const char* name,       \
    unsigned count, JitOption* options, void** values)                                             \
  X(cuLinkComplete, LinkHandle* link, void** image, size_t* size)                                  \
  X(cuLinkDestroy, LinkHandle* link)                                                               \
  X(cuModuleLoadData, ModuleHandle** module, const void* image)                                    \
  X(cuModuleUnload, ModuleHandle* module)                                                          \
  X(cuModuleGetFunction, FunctionHandle** function, ModuleHandle* module, const char* name)        \
  X(cuFuncGetAttribute, int* value, FunctionAttribute attribute, FunctionHandle* function)         \
  X(cuFuncSetAttribute, FunctionHandle* function, FunctionAttribute attribute, int value)          \
  X(cuLaunchKernel, FunctionHandle* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,   \
    unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,                   \
    StreamHandle* stream, void** parameters, void** extra)                                         \
  X(cuStreamCreate, StreamHandle** stream, unsigned flags)                                         \
  X(cuStreamDestroy_v2, StreamHandle* stream)                                                      \
  X(cuStreamQuery, StreamHandle* stream)                                                           \
  X(cuStreamSynchronize, StreamHandle* stream)                                                     \
  X(cuStreamWaitEvent, StreamHandle* stream, EventHandle* event, unsigned flags)                   \
  X(cuStreamWriteValue64_v2, StreamHandle* stream, Address to, uint64_t value, unsigned flags)     \
  X(cuEventCreate, EventHandle** event, unsigned flags)                                            \
  X(cuEventDestroy_v2, EventHandle* event)                                                         \
  X(cuEventRecord, EventHandle* event, StreamHandle* stream)                                       \
  X(cuEventQuery, EventHandle* event)                                                              \
  X(cuEventSynchronize, EventHandle* event)                                                        \
  X(cuEventElapsedTime, float* milliseconds, EventHandle* start, EventHandle* end)                 \
  X(cuGraphInstantiateWithFlags, GraphExecHandle** executable, GraphHandle* graph, uint64_t flags) \
  X(cuGraphDestroy, GraphHandle* graph)                                                            \
  X(cuGraphExecDestroy, GraphExecHandle* executable)                                               \
  X(cuGraphCreate, GraphHandle** graph, unsigned flags)                                            \
  X(cuGraphAddKernelNode_v2, NodeHandle** node, GraphHandle* graph, NodeHandle* const* after,      \
    size_t count, const KernelNode* kernel)                                                        \
  X(cuGraphExecKernelNodeSetParams_v2, GraphExecHandle* executable, NodeHandle* node,              \
    const KernelNode* kernel)                                                                      \
  X(cuGraphLaunch, GraphExecHandle* executable, StreamHandle* stream)

// These are null before CUDA 12.3.
#define PLAIT_NEWER_CUDA_FUNCTIONS(X)                                                              \
  X(cuGraphAddDependencies_v2, GraphHandle* graph, NodeHandle* const* from, NodeHandle* const* to, \
    const ProgrammaticEdge* edges, size_t count)

struct Driver {
#define PLAIT_DECLARE_FUNCTION(name, ...) std::add_pointer_t<Result(__VA_ARGS__)> name = nullptr;
  PLAIT_CUDA_FUNCTIONS(PLAIT_DECLARE_FUNCTION)
  PLAIT_NEWER_CUDA_FUNCTIONS(PLAIT_DECLARE_FUNCTION)
#undef PLAIT_DECLARE_FUNCTION

  // Throws an Error of the fitting kind. `action` completes "CUDA could not ...".
  void check(Result result, std::string_view action) const {
    if (result != Result::Success) raise(result, action);
  }
  [[noreturn]] void raise(Result result, std::string_view action) const;
};

// The library stays loaded for good. Throws Unsupported if it is missing or too old.
Driver open_driver(const char* library = "libcuda.so.1");

}  // namespace plait::backend::cuda
