// Turns each kind of command into a job. Whatever may be slow or may fail for want of memory, such
// as compiling and allocating, is done here, before the queue's lock is taken.
#include "core/queue.hpp"

namespace plait::core {
namespace {

// Memory that released buffers still hold for their last commands may be all that is missing.
template <typename Allocate>
decltype(auto) retry_after(void (*reclaim)(), const Allocate& allocate) {
  try {
    return allocate();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::OutOfDeviceMemory &&
        error.kind() != ErrorKind::OutOfHostMemory) {
      throw;
    }
  }
  reclaim();
  return allocate();
}

Range in_storage(const Buffer& buffer, const Range& range) {
  return {buffer.range().offset + range.offset, range.size};
}

// Users may copy between a buffer and the very host memory that it has adopted.
bool copies_onto_itself(const Copy& copy) {
  const auto address = [](const Place& place) -> std::byte* {
    std::byte* start = place.memory != nullptr ? place.memory->host_address() : place.host;
    return start != nullptr ? start + place.offset : nullptr;
  };
  return address(copy.from) != nullptr && address(copy.from) == address(copy.to) &&
         copy.from.row_pitch == copy.to.row_pitch && copy.from.slice_pitch == copy.to.slice_pitch;
}

// Fills a hidden parameter that tells a shader the extent of a resource.
void describe_buffer(Launch& launch, const Parameter& hidden, const Kernel& kernel) {
  const std::shared_ptr<Buffer> buffer = kernel.buffer(hidden.describes);
  const auto slot = launch.arguments.begin() + hidden.offset;
  if (hidden.role == ParameterRole::BufferSize) {
    std::ranges::copy(object_bytes(buffer ? buffer->size() : 0), slot);
  } else if (buffer && buffer->storage().options().image) {
    const ByteView shape = object_bytes(*buffer->storage().options().image);
    std::ranges::copy(shape.subspan(hidden.offset % shape.size(), hidden.size), slot);
  } else {
    fail(ErrorKind::InvalidArgument, "Argument {} ('{}') of the kernel '{}' must be an image.",
         hidden.describes, kernel.parameters()[hidden.describes].name, kernel.info().name);
  }
}

}  // namespace

Range bounds(const Region& region, const Size3& extent) {
  return {region.offset,
          (extent[2] - 1) * region.slice_pitch + (extent[1] - 1) * region.row_pitch + extent[0]};
}

const Storage::Replica& Queue::use(Job& job, const std::shared_ptr<Buffer>& buffer,
                                   const Range& range, Access access, bool is_by_address) {
  Storage& storage = buffer->storage();
  const Storage::Replica& replica = *retry_after(reclaim_memory, [&] {
    return is_by_address ? &storage.addressed_replica_on(device()) : &storage.replica_on(device());
  });
  job.uses.push_back({buffer, replica.site, in_storage(*buffer, range), access});
  return replica;
}

void Queue::use_on_host(Job& job, const std::shared_ptr<Buffer>& buffer, const Range& range,
                        Access access) {
  map_address(*buffer, range.size);
  job.uses.push_back({buffer, Storage::host_site, in_storage(*buffer, range), access});
}

const Printer& Queue::printer() {
  const std::scoped_lock lock(mutex_);
  if (!printer_) printer_.emplace(device());
  return *printer_;
}

void Queue::bind_buffer(Job& job, const Kernel& kernel, uint32_t index) {
  const std::shared_ptr<Buffer> buffer = kernel.buffer(index);
  if (!buffer) {
    job.launch.has_unbound_arguments |= kernel.is_pointer(index);
    return;
  }
  const KernelInfo& info = job.code->kernel();
  // A pointer that the kernel loads may lead back here, and be written through.
  const bool is_by_address =
      info.uses_addresses && buffer->storage().options().sharing != Sharing::None;
  const bool may_write = info.parameters[index].may_write || is_by_address;
  const Storage::Replica& replica =
      use(job, buffer, {0, buffer->size()}, may_write ? Access::ReadWrite : Access::Read,
          is_by_address);
  // The size is the whole buffer's, since the kernel may index backwards.
  const uint64_t lead = kernel.offset_in_buffer(index);
  job.launch.bindings.push_back(
      {index, replica.memory.get(), buffer->range().offset + lead, buffer->size(), lead});
}

void Queue::use_reachable(Job& job, const Kernel& kernel) {
  std::vector<std::shared_ptr<Buffer>> buffers;
  for (const auto& [key, reach] : kernel.reaches()) reach(device(), buffers);
  for (const std::shared_ptr<Buffer>& buffer : buffers) {
    use(job, buffer, {0, buffer->size()}, Access::ReadWrite, true);
  }
}

void Queue::bind_arguments(Job& job, const Kernel& kernel) {
  const std::vector<Parameter>& parameters = job.code->kernel().parameters;
  for (uint32_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].role == ParameterRole::ImageLayout) continue;
    if (parameters[index].role == ParameterRole::PrintBuffer) {
      job.output = {&printer(), &job.code->module()};
      job.launch.bindings.push_back(job.output.printer->binding(index));
    } else if (parameters[index].role == ParameterRole::Variables) {
      const std::shared_ptr<Buffer>& variables = job.code->variables();
      const Range all{0, variables->size()};
      job.launch.bindings.push_back(
          {index, use(job, variables, all, Access::ReadWrite).memory.get(), 0, all.size});
    } else if (parameters[index].role != ParameterRole::User) {
      describe_buffer(job.launch, parameters[index], kernel);
    } else if (parameters[index].kind == ParameterKind::Buffer) {
      bind_buffer(job, kernel, index);
    }
  }
  const bool follows_pointers = job.code->kernel().uses_addresses && !kernel.reaches().empty();
  if (follows_pointers) use_reachable(job, kernel);
  job.launch.reaches_unbound_memory = follows_pointers || job.launch.has_unbound_arguments;
}

void Queue::describe_launch(Job& job, const Kernel& kernel, const Grid& grid) {
  job.code = kernel.code_on(device());
  job.launch.grid = grid;
  kernel.pack(device(), job.launch);
  bind_arguments(job, kernel);
  job.launch.find_facts(job.code->kernel());
}

std::shared_ptr<Event> Queue::launch(const Kernel& kernel, const Grid& grid, const Order& order) {
  Jobs jobs = new_job();
  Job& job = jobs.front();
  describe_launch(job, kernel, grid);
  job.code->prepare(job.launch);
  return enqueue(std::move(jobs), order);
}

Place Queue::place(Job& job, const Region& region, const Size3& extent, Access access) {
  Place place{.row_pitch = region.row_pitch, .slice_pitch = region.slice_pitch};
  if (region.buffer) {
    place.memory =
        use(job, region.buffer, bounds(region, extent), access, region.is_by_address).memory.get();
    place.offset = region.buffer->range().offset + region.offset;
  } else {
    place.host = region.host + region.offset;
  }
  return place;
}

void Queue::describe_copy(Job& job, const Region& from, const Region& to, const Size3& extent) {
  const bool leaves_gaps = bounds(to, extent).size != volume(extent);
  const Copy copy{place(job, from, extent, Access::Read),
                  place(job, to, extent, leaves_gaps ? Access::ReadWrite : Access::Overwrite),
                  extent};
  if (!copies_onto_itself(copy)) job.command = copy;
}

std::shared_ptr<Event> Queue::copy(const Region& from, const Region& to, const Size3& extent,
                                   const Order& order) {
  if (volume(extent) == 0) return skip(order);
  Jobs jobs = new_job();
  describe_copy(jobs.front(), from, to, extent);
  return enqueue(std::move(jobs), order);
}

void Queue::describe_fill(Job& job, const std::shared_ptr<Buffer>& buffer, const Range& range,
                          ByteView lasting_pattern) {
  job.command = Fill{use(job, buffer, range, Access::Overwrite).memory.get(),
                     in_storage(*buffer, range).offset, range.size, lasting_pattern};
}

std::shared_ptr<Event> Queue::fill(const std::shared_ptr<Buffer>& buffer, const Range& range,
                                   ByteView pattern, const Order& order) {
  if (range.size == 0) return skip(order);
  Jobs jobs = new_job();
  Job& job = jobs.front();
  job.pattern.assign(pattern.begin(), pattern.end());
  describe_fill(job, buffer, range, job.pattern);
  return enqueue(std::move(jobs), order);
}

std::byte* Queue::map_address(const Buffer& buffer, uint64_t bytes_needed) {
  return retry_after(reclaim_memory,
                     [&] { return buffer.storage().host_address(device(), bytes_needed); }) +
         buffer.range().offset;
}

std::shared_ptr<Event> Queue::map(const std::shared_ptr<Buffer>& buffer, const Range& range,
                                  Access access, const Order& order) {
  Jobs jobs = new_job();
  use_on_host(jobs.front(), buffer, range, access);
  return enqueue(std::move(jobs), order);
}

std::shared_ptr<Event> Queue::unmap(const std::shared_ptr<Buffer>& buffer, const Range& range,
                                    Access access, const Order& order) {
  if (access == Access::Read) return skip(order);
  Jobs jobs = new_job();
  use_on_host(jobs.front(), buffer, range, Access::Overwrite);
  // A buffer that only ever stages transfers takes no device memory.
  if (buffer->storage().has_replica_on(device())) use(jobs.front(), buffer, range, Access::Read);
  return enqueue(std::move(jobs), order);
}

std::shared_ptr<Event> Queue::migrate(std::span<const std::shared_ptr<Buffer>> buffers,
                                      Destination destination, Access access, const Order& order) {
  Jobs jobs = new_job();
  for (const std::shared_ptr<Buffer>& buffer : buffers) {
    if (destination == Destination::Host) {
      use_on_host(jobs.front(), buffer, {0, buffer->size()}, access);
    } else {
      use(jobs.front(), buffer, {0, buffer->size()}, access);
    }
  }
  return enqueue(std::move(jobs), order);
}

std::shared_ptr<Event> Queue::skip(const Order& order) {
  return enqueue(new_job(), order);
}

std::shared_ptr<Event> Queue::marker(const Order& order) {
  Jobs jobs = new_job();
  jobs.front().follows_earlier = order.after.empty();
  return enqueue(std::move(jobs), order);
}

std::shared_ptr<Event> Queue::barrier(const Order& order) {
  Jobs jobs = new_job();
  jobs.front().follows_earlier = order.after.empty();
  jobs.front().precedes_later = true;
  return enqueue(std::move(jobs), order);
}

}  // namespace plait::core
