// The objects behind the API's handles. They hold what only OpenCL asks about; the rest is core's.
#pragma once

#include <unordered_set>

#include "api/opencl/address_map.hpp"
#include "api/opencl/handle.hpp"
#include "api/opencl/tensors/defined_kernel.hpp"
#include "core/queue.hpp"

struct _cl_device_id : plait::opencl::Counted<CL_INVALID_DEVICE> {
  static constexpr std::string_view description = "a device of Plait";

  explicit _cl_device_id(plait::Device& device) : core(device), units{0, info().compute_units} {}

  const plait::DeviceInfo& info() const { return core.info(); }
  cl_device_type type() const {
    return info().kind == plait::DeviceKind::Cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
  }
  bool is_divisible() const { return info().kind == plait::DeviceKind::Cpu && units.count > 1; }
  bool lies_within(cl_device_id whole) const {
    return this == whole || (parent.get() != nullptr && parent->lies_within(whole));
  }

  // A sub-device shares its root's memory and code. Only its queues differ.
  plait::Device& core;
  plait::Units units;
  plait::opencl::Ref<_cl_device_id> parent;
  std::vector<cl_device_partition_property> partition;
};

struct _cl_platform_id : plait::opencl::Handle<CL_INVALID_PLATFORM> {
  static constexpr std::string_view description = "Plait's platform";
};

struct _cl_context : plait::opencl::Counted<CL_INVALID_CONTEXT> {
  static constexpr std::string_view description = "a context";
  using Notify = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

  ~_cl_context();

  std::vector<cl_device_id> devices;
  std::vector<plait::opencl::Ref<_cl_device_id>> kept_devices;
  std::vector<cl_context_properties> properties;
  Notify notify = nullptr;
  void* notify_data = nullptr;
  plait::opencl::AddressMap allocations;       // Of shared virtual and unified shared memory.
  plait::opencl::AddressMap buffer_addresses;  // Of cl_ext_buffer_device_address.

  std::mutex mutex;
  // A kernel's argument can be any eight bytes, so it is looked up here before it is followed.
  std::unordered_set<cl_mem> memories;
  std::unordered_set<cl_sampler> samplers;
  std::shared_ptr<plait::core::Queue> upload_queue;  // Gives buffers their first contents.
  std::vector<std::weak_ptr<plait::core::Queue>> queues;
  std::map<std::string_view, plait::core::Kernel> image_fillers;
  std::vector<std::function<void()>> destructor_callbacks;
};

struct _cl_command_queue : plait::opencl::Counted<CL_INVALID_COMMAND_QUEUE> {
  static constexpr std::string_view description = "a command queue";

  plait::opencl::Ref<_cl_context> context;
  plait::opencl::Ref<_cl_device_id> device;
  cl_command_queue_properties flags = 0;
  std::vector<cl_queue_properties> properties;
  std::shared_ptr<plait::core::Queue> core;
  plait::ops::Workspace workspace;
};

struct _cl_mem : plait::opencl::Counted<CL_INVALID_MEM_OBJECT> {
  static constexpr std::string_view description = "a buffer or an image";

  struct Image {
    cl_mem_object_type object_type = 0;
    plait::ImageType type = plait::ImageType::Plane;
    plait::ImageLayout layout;
    uint64_t texel_bytes = 0;
    // In bytes, as OpenCL counts: the layers of a one-dimensional array are slices.
    uint64_t row_pitch = 0;
    uint64_t slice_pitch = 0;

    plait::Size3 size() const { return {layout.width, layout.height, layout.depth}; }
  };

  ~_cl_mem();

  plait::opencl::Ref<_cl_context> context;
  plait::opencl::Ref<_cl_mem> parent;
  cl_mem_flags flags = 0;
  std::vector<cl_mem_properties> properties;
  std::byte* host_pointer = nullptr;
  std::shared_ptr<plait::core::Buffer> core;
  std::shared_ptr<const plait::ops::Tensor> tensor;  // Null for a plain buffer.
  std::optional<Image> image;
  std::vector<uint64_t> addresses;  // On each device of the context, if they were asked for.
  plait::opencl::Mappings mappings;
};

struct _cl_sampler : plait::opencl::Counted<CL_INVALID_SAMPLER> {
  static constexpr std::string_view description = "a sampler";

  ~_cl_sampler();

  plait::opencl::Ref<_cl_context> context;
  std::vector<cl_sampler_properties> properties;
  plait::Sampler core;
};

struct _cl_program : plait::opencl::Counted<CL_INVALID_PROGRAM> {
  static constexpr std::string_view description = "a program";

  enum class Origin { Source, Il, Binary, Link, Defined };

  // The program's state on one device.
  struct Build {
    cl_device_id device = nullptr;
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::string log;
    std::shared_ptr<const plait::Module> module;
    plait::Bytes binary;  // Of the module: as it was given, or as it was first asked for.
    std::optional<plait::core::Program> executable;
  };

  _cl_program(cl_context owner, Origin made_from, std::span<const cl_device_id> for_devices);

  Build& build_for(cl_device_id device);
  // The module of some device's executable. Refuses if there is none. Needs the lock.
  const plait::Module& executable_module() const;
  std::shared_ptr<plait::opencl::DefinedCode> find_defined(std::string_view name) const;

  const plait::opencl::Ref<_cl_context> context;
  const Origin origin;
  const std::vector<cl_device_id> devices;
  std::vector<plait::opencl::Ref<_cl_device_id>> kept_devices;
  std::string source;
  std::vector<uint32_t> il;
  std::map<uint32_t, size_t> constant_sizes;  // Of those in `il` that can be specialized, by id.
  // A program of these is built to a module that only describes them.
  std::vector<std::shared_ptr<plait::opencl::DefinedCode>> defined;
  std::atomic<size_t> kernel_count = 0;

  std::mutex mutex;
  std::vector<plait::Specialization> specializations;  // For the next build of `il`.
  std::vector<Build> builds;                           // One for each device.
};

struct _cl_kernel : plait::opencl::Counted<CL_INVALID_KERNEL> {
  static constexpr std::string_view description = "a kernel";

  _cl_kernel(cl_program owner, plait::core::Kernel kernel)
      : context(owner->context.get()), program(owner), core(std::move(kernel)) {
    ++program->kernel_count;
  }
  ~_cl_kernel() { --program->kernel_count; }

  const plait::opencl::Ref<_cl_context> context;
  const plait::opencl::Ref<_cl_program> program;
  plait::core::Kernel core;
  std::optional<plait::opencl::DefinedKernel> defined;  // If so, it has the arguments and runs.
};

struct _cl_event : plait::opencl::Counted<CL_INVALID_EVENT> {
  static constexpr std::string_view description = "an event";

  plait::opencl::Ref<_cl_context> context;
  plait::opencl::Ref<_cl_command_queue> queue;  // Null for a user event.
  cl_command_type type = CL_COMMAND_USER;
  std::atomic<cl_int> user_status = CL_SUBMITTED;
  std::shared_ptr<plait::core::Event> core;
};

namespace plait::opencl {

cl_platform_id the_platform();
// In the order of PLAIT_DEVICES.
std::span<const cl_device_id> all_devices();
// Refuses an invalid type, and one that no device has.
std::vector<cl_device_id> devices_of_type(cl_device_type type);
// The one of `devices`, which belong to `owner`, that `device` is or is a part of. Refuses if there
// is none.
cl_device_id require_among(cl_device_id device, std::span<const cl_device_id> devices,
                           std::string_view owner);

// `handle`, once it is known to be valid and of `context`.
template <typename T>
T& checked_in(cl_context context, T* handle, cl_int code = T::invalid_code) {
  require(checked(handle, code).context.get() == context, CL_INVALID_CONTEXT,
          "The handle {} is {} of another context.", fmt::ptr(handle), T::description);
  return *handle;
}

// Refuses a device that the kernel was not built for. Null stands for its only one.
core::Variants& checked_code(const _cl_kernel& kernel, cl_device_id device);

}  // namespace plait::opencl
