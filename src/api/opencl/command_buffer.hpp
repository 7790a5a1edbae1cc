// cl_khr_command_buffer. Commands run in the order of their recording, which satisfies any
// synchronization points.
#pragma once

#include "api/opencl/newer_names.hpp"
#include "api/opencl/objects.hpp"
#include "core/graph.hpp"

struct _cl_mutable_command_khr : plait::opencl::Handle<CL_INVALID_MUTABLE_COMMAND_KHR> {
  static constexpr std::string_view description = "a launch in a command buffer";

  // What an update replaces.
  struct Settings {
    std::unique_ptr<_cl_kernel> kernel;  // A copy of the user's.
    plait::Size3 offset{};
    plait::Size3 global_size{};
    std::optional<plait::Size3> local_size;
    std::optional<plait::Grid> grid;  // What those come to. Empty if there are no work-items.
  };

  cl_command_buffer_khr owner = nullptr;
  plait::opencl::Ref<_cl_kernel> original;
  std::vector<cl_properties> properties;
  cl_mutable_dispatch_fields_khr updatable = 0;
  cl_uint dimensions = 0;
  Settings settings;
};

struct _cl_command_buffer_khr : plait::opencl::Counted<CL_INVALID_COMMAND_BUFFER_KHR> {
  static constexpr std::string_view description = "a command buffer";
  // Adds one command to a graph. A barrier's is null.
  using Step = std::function<void(plait::core::Graph&)>;

  plait::opencl::Ref<_cl_context> context;
  plait::opencl::Ref<_cl_command_queue> queue;
  std::vector<cl_properties> properties;
  bool is_mutable = false;
  cl_bitfield asserts = 0;

  std::mutex mutex;
  bool is_finalized = false;
  std::vector<Step> steps;  // A synchronization point is the count of them so far.
  std::vector<std::unique_ptr<_cl_mutable_command_khr>> launches;
  // For each queue that it has run on since the last update. Runs in flight do not need them.
  std::map<plait::core::Queue*, plait::core::Graph> graphs;
};

namespace plait::opencl {

// What every clCommand* call takes. It holds the command buffer's lock.
class Record {
 public:
  Record(cl_command_buffer_khr buffer, cl_command_queue queue, cl_uint wait_count,
         const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out);

  const Device& device() const { return buffer_.queue->core->device(); }
  void add(_cl_command_buffer_khr::Step step) const;

 private:
  _cl_command_buffer_khr& buffer_;
  std::scoped_lock<std::mutex> lock_;
  cl_sync_point_khr* point_out_;
};

void check_asserts(cl_bitfield asserts);

}  // namespace plait::opencl
