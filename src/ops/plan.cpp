#include "ops/plan.hpp"

#include <cstring>

#include <malloc.h>

#include "backend/common/host_machine.hpp"
#include "base/in_parallel.hpp"
#include "base/overloaded.hpp"

namespace plait::ops {
namespace {

// Plans with the same source share its code for as long as any of them lives.
std::shared_ptr<core::Variants> build(Device& device, const compiler::OperationSource& source) {
  static std::mutex mutex;
  static std::map<std::pair<const Device*, Digest>, std::weak_ptr<core::Variants>> compiled;
  const std::pair key(&device, source.digest());
  std::unique_lock lock(mutex);
  std::shared_ptr<core::Variants> code = compiled[key].lock();
  if (code) return code;
  lock.unlock();
  code = std::make_shared<core::Variants>(device, compiler::build_operation(source, kernel_files()),
                                          0, core::VariantMode::Never);
  lock.lock();
  std::erase_if(compiled, [](const auto& entry) { return entry.second.expired(); });
  compiled[key] = code;
  return code;
}

void set_scalar(core::Kernel& kernel, size_t index, Type type, Scalar scalar) {
  std::visit(
      [&](auto value) {
        if (type == Type::F32) {
          kernel.set_value(index, object_bytes(static_cast<float>(value)));
        } else if (type == Type::F64) {
          kernel.set_value(index, object_bytes(static_cast<double>(value)));
        } else {
          kernel.set_value(index, object_bytes(static_cast<int64_t>(value)));
        }
      },
      scalar);
}

std::shared_ptr<core::Buffer> make_report(Device& device, core::Batch& batch,
                                          const Plan::Explanation& explain) {
  auto report = std::make_shared<core::Buffer>(sizeof(int64_t),
                                               core::StorageOptions{.kind = MemoryKind::Host});
  auto* word =
      reinterpret_cast<int64_t*>(report->storage().replica_on(device).memory->host_address());
  *word = 0;
  batch.check_afterwards([report, word, explain] {
    if (*word != 0) throw Error(ErrorKind::InvalidArgument, explain(*word));
  });
  return report;
}

}  // namespace

std::shared_ptr<core::Buffer> Workspace::borrow(uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<core::Buffer> buffer = buffer_.lock();
  if (!buffer || buffer->size() < bytes) buffer_ = buffer = std::make_shared<core::Buffer>(bytes);
  return buffer;
}

void Plan::launch(const KernelSource& source, int64_t groups) {
  if (device_ == nullptr) return;
  const uint64_t threads = source.threads();
  compiler::OperationSource text = source.generate();
  std::shared_ptr<Code>& code = code_[text.digest()];
  if (!code) code = std::make_shared<Code>(Code{std::move(text)});
  steps_.emplace_back(
      Launch{code,
             {source.arguments().begin(), source.arguments().end()},
             {.global_size = {groups * threads, 1, 1}, .local_size = {threads, 1, 1}}});
  if (compiling_ == Compiling::AtOnce) compile();
}

void Plan::compile(Buffers buffers) {
  const auto is_large = [&](const KernelSource::Argument& argument) {
    const auto* it = std::get_if<KernelSource::BufferArgument>(&argument);
    return it != nullptr && it->buffer < buffers.size() &&
           buffers[it->buffer]->size() >= LaunchFacts::small_limit;
  };
  std::vector<std::pair<Code*, bool>> lacking;
  for (const auto& step : steps_) {
    const Launch* launch = std::get_if<Launch>(&step);
    if (launch == nullptr || launch->code->compiled ||
        std::ranges::count(lacking, launch->code.get(), &std::pair<Code*, bool>::first) != 0) {
      continue;
    }
    lacking.emplace_back(launch->code.get(), std::ranges::none_of(launch->arguments, is_large));
  }
  for_each_in_parallel(lacking.size(), backend::HostMachine::get().usable_cores, [&](size_t index) {
    const auto [code, is_small] = lacking[index];
    std::shared_ptr<core::Variants> compiled = build(*device_, code->source);
    compiled->prepare({.small = is_small});
    code->compiled = std::move(compiled);
  });
  // Each thread's heap would keep what the compiler has freed, which is tens of megabytes.
  if (lacking.size() > 1) malloc_trim(0);
}

void Plan::call_host(std::vector<HostUse> uses, core::Batch::HostFunction function) {
  steps_.emplace_back(Call{std::move(uses), std::move(function)});
}

Tensor Plan::scratch(Tensor tensor) {
  tensor.buffer = scratch_buffer;
  tensor.offset = {static_cast<int64_t>(scratch_in_use_), true};
  scratch_in_use_ += round_up(tensor.bytes(), memory_alignment);
  scratch_bytes_ = std::max(scratch_bytes_, scratch_in_use_);
  return tensor;
}

Tensor Plan::report(Explanation explain) {
  explain_ = std::move(explain);
  return {Type::I64, {{}, {}}, report_buffer};
}

core::Kernel Plan::bind(const Launch& launch, std::span<const Scalar> scalars,
                        const auto& buffer_at) {
  core::Kernel kernel({launch.code->compiled});
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    std::visit(
        Overloaded{
            [&](KernelSource::BufferArgument it) { kernel.set_buffer(i, buffer_at(it.buffer)); },
            [&](KernelSource::ScalarArgument it) {
              set_scalar(kernel, i, it.type, scalars[it.scalar]);
            },
            [&](auto number) { kernel.set_value(i, object_bytes(number)); },
        },
        launch.arguments[i]);
  }
  return kernel;
}

void Plan::record(core::Graph& graph, Workspace& workspace, Buffers buffers) const {
  const auto scratch = scratch_bytes_ != 0 ? workspace.borrow(scratch_bytes_) : nullptr;
  const auto buffer = [&](unsigned index) -> const std::shared_ptr<core::Buffer>& {
    return index == scratch_buffer ? scratch : buffers[index];
  };
  for (const auto& step : steps_) {
    const auto& launch = std::get<Launch>(step);
    graph.launch(bind(launch, {}, buffer), launch.grid);
  }
}

std::shared_ptr<core::Event> Plan::run(core::Queue& queue, Workspace& workspace, Buffers buffers,
                                       std::span<const Scalar> scalars,
                                       const core::Order& order) const {
  core::Batch batch(queue);
  const auto scratch = scratch_bytes_ != 0 ? workspace.borrow(scratch_bytes_) : nullptr;
  const auto report = explain_ ? make_report(*device_, batch, explain_) : nullptr;
  const auto buffer = [&](unsigned index) -> const std::shared_ptr<core::Buffer>& {
    return index == scratch_buffer ? scratch : index == report_buffer ? report : buffers[index];
  };
  const auto add_launch = [&](const Launch& launch) {
    batch.launch(bind(launch, scalars, buffer), launch.grid);
  };
  const auto add_call = [&](const Call& call) {
    std::vector<core::Batch::HostUse> uses;
    uses.reserve(call.uses.size());
    for (const HostUse& use : call.uses) uses.push_back({buffer(use.buffer), use.access});
    batch.call_host(uses, call.function);
  };
  for (const auto& step : steps_) std::visit(Overloaded{add_launch, add_call}, step);
  return std::move(batch).run(order);
}

}  // namespace plait::ops
