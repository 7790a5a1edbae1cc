// ggml's structures, from version 0.10 on. Most are private to it and installed by no package.
// Entries that Plait leaves null are `Unused`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace plait::ggml::abi {

struct Backend;
struct Buffer;
struct BufferType;
struct Device;
struct Graph;
struct Registry;

using Unused = void*;

enum class Status : int { AllocationFailed = -2, Failed = -1, Success = 0 };
enum class Usage : int { Any, Weights, Compute };
enum class DeviceType : int { Cpu, Gpu, IntegratedGpu };

struct Tensor {
  static constexpr int32_t output_flag = 2;
  static constexpr int32_t compute_flag = 16;

  int type;
  Buffer* buffer;
  std::array<int64_t, 4> ne;  // Sizes, innermost first.
  std::array<size_t, 4> nb;   // Strides in bytes.
  int op;                     // Its values change from one version to the next.
  std::array<int32_t, 16> op_params;
  int32_t flags;
  std::array<Tensor*, 10> src;
  Tensor* view_src;
  size_t view_offs;
  std::byte* data;
  std::array<char, 64> name;
  void* extra;
  std::array<char, 8> padding;
};

struct TypeTraits {
  const char* name;
  int64_t block_size;
  int64_t interleaved_block_size;
  size_t block_bytes;
  bool is_quantized;
  void (*to_float)(const void* blocks, float* values, int64_t count);
};

// What ggml_tensor_overhead() adds to a tensor.
constexpr size_t object_header_bytes = 32;

// Version 3 has two entries that version 2 lacks, so the members have no fixed places.
struct BufferType {
  std::array<const void*, 10> words;
};

struct BufferTable {
  void (*free_buffer)(Buffer*);
  void* (*get_base)(Buffer*);
  Unused init_tensor;
  void (*memset_tensor)(Buffer*, Tensor*, uint8_t value, size_t offset, size_t size);
  void (*set_tensor)(Buffer*, Tensor*, const void* data, size_t offset, size_t size);
  void (*get_tensor)(Buffer*, const Tensor*, void* data, size_t offset, size_t size);
  Unused set_tensor_2d;
  Unused get_tensor_2d;
  bool (*cpy_tensor)(Buffer*, const Tensor* from, Tensor* to);
  void (*clear)(Buffer*, uint8_t value);
  Unused reset;
  std::array<Unused, 3> batched_copies;  // Passed by value, so a ggml before 1.0 just reads less.
};

// As much of the table as this ggml has, then the buffer's type and its context.
struct Buffer {
  std::array<void*, sizeof(BufferTable) / sizeof(void*) + 2> words;
};

struct Event {
  Device* device;
  void* context;
};

struct BackendTable {
  const char* (*get_name)(Backend*);
  void (*free)(Backend*);
  void (*set_tensor_async)(Backend*, Tensor*, const void* data, size_t offset, size_t size);
  void (*get_tensor_async)(Backend*, const Tensor*, void* data, size_t offset, size_t size);
  Unused set_tensor_2d_async;
  Unused get_tensor_2d_async;
  bool (*cpy_tensor_async)(Backend* source, Backend* destination, const Tensor* from, Tensor* to);
  void (*synchronize)(Backend*);
  std::array<Unused, 4> graph_plans;
  Status (*graph_compute)(Backend*, Graph*);
  void (*event_record)(Backend*, Event*);
  void (*event_wait)(Backend*, Event*);
  void (*graph_optimize)(Backend*, Graph*);  // Later versions pass a third argument.
};

struct Backend {
  const uint8_t* guid;
  BackendTable table;
  Device* device;
  void* context;
};

struct DeviceProperties {
  const char* name;
  const char* description;
  size_t memory_free;
  size_t memory_total;
  DeviceType type;
  const char* device_id;
  bool is_asynchronous;
  bool has_host_buffers;
  bool adopts_host_memory;
  bool has_events;
  bool allows_file_mapping;  // Padding before 0.20.
};

struct DeviceTable {
  const char* (*get_name)(Device*);
  const char* (*get_description)(Device*);
  void (*get_memory)(Device*, size_t* free, size_t* total);
  DeviceType (*get_type)(Device*);
  void (*get_props)(Device*, DeviceProperties*);
  Backend* (*init_backend)(Device*, const char* parameters);
  BufferType* (*get_buffer_type)(Device*);
  BufferType* (*get_host_buffer_type)(Device*);
  Unused buffer_from_host_ptr;
  bool (*supports_op)(Device*, const Tensor*);
  bool (*supports_buft)(Device*, BufferType*);
  Unused offload_op;
  Event* (*event_new)(Device*);
  void (*event_free)(Device*, Event*);
  void (*event_synchronize)(Device*, Event*);
};

struct Device {
  DeviceTable table;
  Registry* registry;
  void* context;
};

struct RegistryTable {
  const char* (*get_name)(Registry*);
  size_t (*get_device_count)(Registry*);
  Device* (*get_device)(Registry*, size_t index);
  void* (*get_proc_address)(Registry*, const char* name);
};

struct Registry {
  int api_version;
  RegistryTable table;
  void* context;
};

}  // namespace plait::ggml::abi
