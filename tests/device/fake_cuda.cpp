#include "device/fake_cuda.hpp"

#include <condition_variable>
#include <cstring>
#include <deque>
#include <future>
#include <thread>

#include <gtest/gtest.h>

#include "backend/common/waiting.hpp"
#include "backend/cuda/helper_kernel.hpp"

namespace plait::backend::cuda {

using Work = std::function<void()>;

struct LinkHandle {
  std::string ptx;
};
struct FunctionHandle {
  std::string ptx;
};
struct ModuleHandle {
  FunctionHandle function;
};
struct EventHandle {
  std::shared_future<Clock::time_point> time;
};
struct NodeHandle {
  size_t index;
  FunctionHandle* function;
  Work work;
};
struct GraphHandle {
  std::deque<NodeHandle> nodes;
  size_t edges = 0;
};
struct GraphExecHandle : GraphHandle {};

struct StreamHandle {
  ~StreamHandle() { add(nullptr); }

  void add(const Work& work) {
    const std::scoped_lock lock(mutex);
    queue.push_back(work);
    ++pending;
    changed.notify_one();
  }

  void run() {
    for (;; --pending) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return !queue.empty(); });
      const Work work = queue.front();
      queue.pop_front();
      lock.unlock();
      if (!work) return;
      work();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Work> queue;
  std::atomic<int> pending = 0;
  std::jthread thread{[this] { run(); }};
};

}  // namespace plait::backend::cuda

namespace plait::test {
namespace {

using namespace backend::cuda;
using namespace std::chrono_literals;

FakeCuda* fake = nullptr;
thread_local int depth = 0;

template <typename T = std::byte>
T* at(Address address) {
  return reinterpret_cast<T*>(address);
}

}  // namespace

// One function for each of the driver's. Those that return nothing succeed.
struct FakeFunctions {
  using Ranges = std::map<uint64_t, uint64_t>;

  static Result enter(const std::string& name) {
    const bool needs_context = !name.starts_with("cuDevice") && !name.starts_with("cuCtx") &&
                               name != "cuInit" && name != "cuDriverGetVersion" &&
                               name != "cuGetErrorString";
    EXPECT_TRUE(!needs_context || depth > 0) << name << " was called outside the context.";
    const std::scoped_lock lock(fake->mutex_);
    ++fake->calls_[name];
    if (const auto failure = fake->failures_.extract(name)) return failure.mapped();
    const bool runs = name == "cuStreamQuery" || name == "cuLaunchKernel" ||
                      name == "cuGraphLaunch" || name == "cuStreamWriteValue64_v2" ||
                      name.ends_with("Async");
    return runs ? fake->fault.load() : Result::Success;
  }

  template <typename Return, typename... Args>
  static Result call(const char* name, Return (*function)(Args...),
                     std::type_identity_t<Args>... args) {
    if (const Result failure = enter(name); failure != Result::Success) return failure;
    if constexpr (std::is_void_v<Return>) {
      function(args...);
      return Result::Success;
    } else {
      return function(args...);
    }
  }

  template <typename T>
  static T* create(T* object) {
    ++fake->objects_;
    return object;
  }
  static void destroy(auto* object) {
    --fake->objects_;
    delete object;
  }
  static void enqueue(StreamHandle* stream, const Work& work) {
    stream->add([work] {
      if (fake->fault == Result::Success) work();
    });
  }
  static Address allocate(Ranges& ranges, size_t size) {
    const auto address = reinterpret_cast<Address>(std::aligned_alloc(256, round_up(size, 256)));
    ranges[address] = size;
    return address;
  }
  static void release(Ranges& ranges, Address address) {
    const std::scoped_lock lock(fake->mutex_);
    EXPECT_EQ(ranges.erase(address), 1);
    std::free(at(address));
  }
  static std::pair<Address, size_t> range_of(Address address) {
    const std::scoped_lock lock(fake->mutex_);
    for (const Ranges* ranges : {&fake->device_ranges_, &fake->pinned_ranges_}) {
      for (const auto& [start, size] : *ranges) {
        if (address - start < size) return {start, size};
      }
    }
    return {};
  }

  static void cuInit(unsigned) {}
  static void cuDriverGetVersion(int* version) { *version = 12040; }
  static void cuGetErrorString(Result, const char** text) { *text = "a fake error"; }
  static void cuDeviceGetCount(int* count) { *count = fake->gpus; }
  static void cuDeviceGet(int* device, int ordinal) { *device = ordinal; }
  static void cuDeviceGetName(char* name, int size, int) { std::strncpy(name, "Fake GPU", size); }
  static void cuDeviceGetUuid_v2(std::array<std::byte, 16>* uuid, int) { uuid->fill(std::byte{1}); }
  static void cuDeviceTotalMem_v2(size_t* bytes, int) { *bytes = fake->memory_bytes; }
  static void cuDeviceGetAttribute(int* value, DeviceAttribute attribute, int) {
    using enum DeviceAttribute;
    *value =
        std::map<DeviceAttribute, int>{{MaxThreadsPerBlock, 1024},
                                       {MaxBlockDimX, 1024},
                                       {MaxBlockDimY, 1024},
                                       {MaxBlockDimZ, 64},
                                       {WarpSize, 32},
                                       {MultiprocessorCount, 100},
                                       {MaxSharedMemoryPerBlockOptin, 100 << 10},
                                       {ComputeCapabilityMajor, fake->capability_major}}[attribute];
  }
  static void cuDevicePrimaryCtxRetain(ContextHandle** context, int) {
    *context = create(reinterpret_cast<ContextHandle*>(fake));
  }
  static void cuDevicePrimaryCtxRelease_v2(int) { --fake->objects_; }
  static void cuCtxPushCurrent_v2(ContextHandle*) { ++depth; }
  static void cuCtxPopCurrent_v2(ContextHandle**) { --depth; }

  static void cuMemGetInfo_v2(size_t* free, size_t* total) {
    const std::scoped_lock lock(fake->mutex_);
    *free = *total = fake->memory_bytes;
    for (const auto& range : fake->device_ranges_) *free -= range.second;
  }
  static Result cuMemAlloc_v2(Address* address, size_t size) {
    const std::scoped_lock lock(fake->mutex_);
    uint64_t used = size;
    for (const auto& range : fake->device_ranges_) used += range.second;
    if (used > fake->memory_bytes) return Result::OutOfMemory;
    *address = allocate(fake->device_ranges_, size);
    return Result::Success;
  }
  static void cuMemFree_v2(Address address) { release(fake->device_ranges_, address); }
  static void cuMemHostAlloc(void** address, size_t size, unsigned) {
    const std::scoped_lock lock(fake->mutex_);
    *address = at(allocate(fake->pinned_ranges_, size));
  }
  static void cuMemFreeHost(void* address) {
    release(fake->pinned_ranges_, reinterpret_cast<Address>(address));
  }
  static void cuPointerGetAttributes(unsigned, PointerAttribute*, void** values, Address address) {
    std::tie(*static_cast<Address*>(values[0]), *static_cast<size_t*>(values[1])) =
        range_of(address);
  }

  static void cuMemcpyAsync(Address to, Address from, size_t size, StreamHandle* stream) {
    const BoxCopy copy{{.address = from, .pitch = size, .height = 1},
                       {.address = to, .pitch = size, .height = 1},
                       {size, 1, 1}};
    cuMemcpy3DAsync_v2(&copy, stream);
  }
  static void cuMemcpy3DAsync_v2(const BoxCopy* box, StreamHandle* stream) {
    for (const BoxCopy::Side& side : {box->from, box->to}) {
      EXPECT_NE(range_of(side.address).first, 0) << "The driver blocks on pageable memory.";
      EXPECT_TRUE(side.pitch >= box->extent[0] && side.height >= box->extent[1]);
    }
    enqueue(stream, [from = box->from, to = box->to, extent = box->extent] {
      for (size_t z = 0; z < extent[2]; ++z) {
        for (size_t y = 0; y < extent[1]; ++y) {
          std::memcpy(at(to.address + (z * to.height + y) * to.pitch),
                      at(from.address + (z * from.height + y) * from.pitch), extent[0]);
        }
      }
    });
  }
  template <typename T>
  static void set(Address to, T value, size_t count, StreamHandle* stream) {
    enqueue(stream, [=] { std::fill_n(at<T>(to), count, value); });
  }
  static constexpr auto cuMemsetD8Async = set<uint8_t>;
  static constexpr auto cuMemsetD16Async = set<uint16_t>;
  static constexpr auto cuMemsetD32Async = set<uint32_t>;

  static void cuLinkCreate_v2(unsigned, JitOption*, void**, LinkHandle** link) {
    *link = create(new LinkHandle);
  }
  static void cuLinkAddData_v2(LinkHandle* link, int, void* data, size_t, const char*, unsigned,
                               JitOption*, void**) {
    link->ptx = static_cast<char*>(data);
  }
  static void cuLinkComplete(LinkHandle* link, void** image, size_t* size) {
    *image = link->ptx.data();
    *size = link->ptx.size() + 1;
  }
  static void cuLinkDestroy(LinkHandle* link) { destroy(link); }
  static void cuModuleLoadData(ModuleHandle** module, const void* image) {
    *module = create(new ModuleHandle{{static_cast<const char*>(image)}});
  }
  static void cuModuleUnload(ModuleHandle* module) { destroy(module); }
  static void cuModuleGetFunction(FunctionHandle** function, ModuleHandle* module, const char*) {
    *function = &module->function;
  }
  static void cuFuncGetAttribute(int* value, FunctionAttribute attribute, FunctionHandle*) {
    *value = attribute == FunctionAttribute::MaxThreadsPerBlock ? 1024 : 0;
  }
  static void cuFuncSetAttribute(FunctionHandle*, FunctionAttribute, int) {}

  static void write_beacon(const compiler::nvptx::LaunchRecord& record) {
    if (record.beacon_address == 0) return;
    std::atomic_ref(*at<uint64_t>(record.beacon_address)) = record.beacon_value;
  }
  static void run_helper(const FakeLaunch& launch) {
    write_beacon(launch.record);
    HelperArguments it;
    std::memcpy(&it, launch.arguments.data(), sizeof it);
    if (it.bytes == 0) return;
    EXPECT_EQ((it.to | it.from | it.bytes) % it.unit, 0);
    EXPECT_NE(range_of(it.to).first, 0) << "A kernel cannot reach pageable memory.";
    for (uint64_t i = 0; i < it.bytes; ++i) {
      at(it.to)[i] = it.from != 0 ? at(it.from)[i] : it.pattern[i % it.pattern.size()];
    }
  }
  static void run_kernel(const FakeLaunch& launch) {
    write_beacon(launch.record);
    std::unique_lock lock(fake->mutex_);
    fake->launches_.push_back(launch);
    lock.unlock();
    while (fake->kernel_permits <= 0 && fake->fault == Result::Success) {
      std::this_thread::sleep_for(100us);
    }
    --fake->kernel_permits;
  }
  static Work work_of(const KernelNode& node) {
    const std::string& ptx = node.function->ptx;
    FakeLaunch launch{{node.grid[0], node.grid[1], node.grid[2]},
                      {node.block[0], node.block[1], node.block[2]},
                      node.shared_bytes};
    const size_t size = std::stoul(ptx.substr(ptx.find('[', ptx.find(".entry")) + 1));
    const auto* block = static_cast<std::byte*>(node.parameters[0]);
    launch.arguments.assign(block, block + size - sizeof launch.record);
    std::memcpy(&launch.record, block + launch.arguments.size(), sizeof launch.record);
    return std::bind_front(ptx.find("helper[") != std::string::npos ? run_helper : run_kernel,
                           launch);
  }
  static void cuLaunchKernel(FunctionHandle* function, unsigned x, unsigned y, unsigned z,
                             unsigned width, unsigned height, unsigned layers, unsigned shared,
                             StreamHandle* stream, void** parameters, void**) {
    enqueue(stream, work_of({function, {x, y, z}, {width, height, layers}, shared, parameters}));
  }

  static void cuStreamCreate(StreamHandle** stream, unsigned) {
    *stream = create(new StreamHandle);
  }
  static void cuStreamDestroy_v2(StreamHandle* stream) { destroy(stream); }
  static Result cuStreamQuery(StreamHandle* stream) {
    return stream->pending == 0 ? fake->fault.load() : Result::NotReady;
  }
  static void cuStreamSynchronize(StreamHandle* stream) {
    while (stream->pending != 0) std::this_thread::sleep_for(100us);
  }
  static void cuStreamWaitEvent(StreamHandle* stream, EventHandle* event, unsigned) {
    enqueue(stream, [time = event->time] { time.wait(); });
  }
  static void cuStreamWriteValue64_v2(StreamHandle* stream, Address to, uint64_t value, unsigned) {
    enqueue(stream, [=] { std::atomic_ref(*at<uint64_t>(to)) = value; });
  }

  static void cuEventCreate(EventHandle** event, unsigned) { *event = create(new EventHandle); }
  static void cuEventDestroy_v2(EventHandle* event) { destroy(event); }
  static void cuEventRecord(EventHandle* event, StreamHandle* stream) {
    const auto time = std::make_shared<std::promise<backend::Clock::time_point>>();
    event->time = time->get_future();
    stream->add([time] { time->set_value(backend::Clock::now()); });
  }
  static Result cuEventQuery(EventHandle* event) {
    return event->time.wait_for(0s) == std::future_status::ready ? Result::Success
                                                                 : Result::NotReady;
  }
  static void cuEventSynchronize(EventHandle* event) { event->time.wait(); }
  static void cuEventElapsedTime(float* milliseconds, EventHandle* start, EventHandle* end) {
    *milliseconds = (end->time.get() - start->time.get()) / 1.0ms;
  }

  static void cuGraphCreate(GraphHandle** graph, unsigned) { *graph = create(new GraphHandle); }
  static void cuGraphAddKernelNode_v2(NodeHandle** node, GraphHandle* graph,
                                      NodeHandle* const* after, size_t count,
                                      const KernelNode* kernel) {
    *node = &graph->nodes.emplace_back(
        NodeHandle{graph->nodes.size(), kernel->function, work_of(*kernel)});
    if (count != 0) cuGraphAddDependencies_v2(graph, after, node, nullptr, 1);
  }
  static void cuGraphAddDependencies_v2(GraphHandle* graph, NodeHandle* const* from,
                                        NodeHandle* const* to, const ProgrammaticEdge*, size_t) {
    EXPECT_EQ((*from)->index + 1, (*to)->index);
    ++graph->edges;
  }
  static void cuGraphInstantiateWithFlags(GraphExecHandle** executable, GraphHandle* graph,
                                          uint64_t) {
    EXPECT_EQ(graph->edges + 1, graph->nodes.size());
    *executable = create(new GraphExecHandle{*graph});
  }
  static void cuGraphExecKernelNodeSetParams_v2(GraphExecHandle* executable, NodeHandle* node,
                                                const KernelNode* kernel) {
    EXPECT_EQ(kernel->function, node->function) << "Changing a node's kernel is slow.";
    executable->nodes[node->index].work = work_of(*kernel);
  }
  static void cuGraphDestroy(GraphHandle* graph) { destroy(graph); }
  static void cuGraphExecDestroy(GraphExecHandle* executable) { destroy(executable); }
  static void cuGraphLaunch(GraphExecHandle* executable, StreamHandle* stream) {
    for (const NodeHandle& node : executable->nodes) enqueue(stream, node.work);
  }
};

FakeCuda::FakeCuda() : previous_(std::exchange(fake, this)) {}

FakeCuda::~FakeCuda() {
  EXPECT_EQ(objects_ + device_ranges_.size() + pinned_ranges_.size(), 0) << "Something leaked.";
  fake = previous_;
}

Driver FakeCuda::driver() {
  Driver table;
#define PLAIT_FAKE_FUNCTION(name, ...)                               \
  table.name = [](auto... args) {                                    \
    return FakeFunctions::call(#name, FakeFunctions::name, args...); \
  };
  PLAIT_CUDA_FUNCTIONS(PLAIT_FAKE_FUNCTION)
  PLAIT_NEWER_CUDA_FUNCTIONS(PLAIT_FAKE_FUNCTION)
  return table;
}

int FakeCuda::context_depth() {
  return depth;
}

int FakeCuda::calls(const std::string& function) {
  const std::scoped_lock lock(mutex_);
  return calls_[function];
}

void FakeCuda::fail_next(const std::string& function, Result result) {
  const std::scoped_lock lock(mutex_);
  failures_[function] = result;
}

std::vector<FakeLaunch> FakeCuda::launches() {
  const std::scoped_lock lock(mutex_);
  return launches_;
}

}  // namespace plait::test
