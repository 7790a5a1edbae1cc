#include "backend/cuda/cuda_code.hpp"

#include <cstring>

#include "backend/common/shapes.hpp"
#include "backend/cuda/gpu.hpp"
#include "base/disk_cache.hpp"
#include "compiler/nvptx/shipped_ptx.hpp"

namespace plait::backend::cuda {
namespace {

namespace nvptx = compiler::nvptx;

constexpr Size3 largest_grid{INT32_MAX, 65535, 65535};
constexpr uint32_t most_parameter_bytes = 32764;
constexpr uint64_t largest_chosen_group = 256;
constexpr uint64_t widest_chosen_tile = 64;

std::atomic<uint64_t> kernels_loaded = 0;

Bytes assemble(Context& context, std::string ptx) {
  const Scope cuda(context);
  std::array<char, 4096> log{};
  std::array options{JitOption::ErrorLogBuffer, JitOption::ErrorLogBufferSizeBytes,
                     JitOption::Target};
  std::array<void*, 3> values{log.data(), reinterpret_cast<void*>(log.size() - 1),
                              reinterpret_cast<void*>(jit_target_hopper)};
  // The context's own target, which is the default, lacks the instructions that only Hopper has.
  const unsigned option_count = ptx.find(".target sm_90a") != std::string::npos ? 3 : 2;
  LinkHandle* handle = nullptr;
  cuda->check(cuda->cuLinkCreate_v2(option_count, options.data(), values.data(), &handle),
              "start its compiler");
  const Owned<LinkHandle> link = own<&Driver::cuLinkDestroy>(cuda, handle);

  void* image = nullptr;
  size_t size = 0;
  Result result = cuda->cuLinkAddData_v2(handle, jit_input_ptx, ptx.data(), ptx.size() + 1,
                                         "kernel", 0, nullptr, nullptr);
  if (result == Result::Success) result = cuda->cuLinkComplete(handle, &image, &size);
  if (result != Result::Success && log[0] != '\0') {
    fail(ErrorKind::BuildFailed, "NVIDIA's compiler rejected the kernel:\n{}", log.data());
  }
  cuda->check(result, "compile a kernel");
  return {static_cast<std::byte*>(image), static_cast<std::byte*>(image) + size};
}

// As wide as the grid, so that neighbouring threads make neighbouring accesses.
Size3 merged_block(const Size3& global_size, const Size3& largest) {
  Size3 block{};
  uint64_t room = nvptx::merged_block_threads;
  for (size_t axis = 0; axis < block.size(); ++axis) {
    block[axis] = std::min({global_size[axis], room, largest[axis]});
    room /= block[axis];
  }
  return block;
}

// Calls `visit(first, count, size)` for the whole groups, and for those at each far face, edge and
// corner. A count may be zero.
void for_each_group_size(const Grid& grid, const auto& visit) {
  for (unsigned far_sides = 0; far_sides < 8; ++far_sides) {
    Size3 first{};
    Size3 count{};
    Size3 size = grid.local_size;
    for (size_t axis = 0; axis < 3; ++axis) {
      count[axis] = grid.global_size[axis] / size[axis];
      if ((far_sides >> axis & 1) == 0) continue;
      size[axis] = grid.global_size[axis] % size[axis];
      first[axis] = std::exchange(count[axis], size[axis] != 0 ? 1 : 0);
    }
    visit(first, count, size);
  }
}

}  // namespace

LoadedKernel::LoadedKernel(Gpu& gpu, std::string name, const Digest& key,
                           const std::function<nvptx::Ptx()>& make_ptx)
    : name(std::move(name)), id(++kernels_loaded) {
  const Bytes image = DiskCache::shared().find_or_make(
      key.with("cubin").with(gpu.target().sm).with(gpu.driver_version()), [&] {
        nvptx::Ptx ptx = make_ptx();
        Bytes made = assemble(gpu.context(), std::move(ptx.text));
        std::ranges::copy(std::as_bytes(std::span(ptx.rivals)), std::back_inserter(made));
        made.push_back(static_cast<std::byte>(ptx.rivals.size()));
        made.push_back(static_cast<std::byte>(ptx.merges_groups));
        return made;
      });
  merges_groups = image.back() != std::byte{0};
  rivals.resize(static_cast<size_t>(image.end()[-2]));
  const std::span<std::byte> listed = std::as_writable_bytes(std::span(rivals));
  std::copy_n(image.end() - 2 - listed.size(), listed.size(), listed.begin());
  const Scope cuda(gpu.context());
  ModuleHandle* handle = nullptr;
  cuda->check(cuda->cuModuleLoadData(&handle, image.data()), "load a kernel");
  module = own<&Driver::cuModuleUnload>(cuda, handle);
  cuda->check(cuda->cuModuleGetFunction(&function, handle, nvptx::entry_name), "load a kernel");
}

CudaCode::CudaCode(Gpu& gpu, const Module& module, size_t kernel, const LaunchFacts& facts)
    : device_(gpu.info()),
      kernel_(module.kernels[kernel]),
      loaded_(gpu, kernel_.name, module.digest.with(kernel).with(facts.digest()),
              [&] { return nvptx::find_or_generate_ptx(module, kernel, facts, gpu.target()); }),
      fixed_local_size_(facts.local_size ? facts.local_size : kernel_.required_local_size) {
  if (nvptx::parameter_bytes(kernel_) > most_parameter_bytes) {
    fail(ErrorKind::OutOfResources, "Kernel '{}' has {} bytes of arguments, but the limit is {}.",
         kernel_.name, kernel_.argument_bytes, device_.max_argument_bytes);
  }
  const Scope cuda(gpu.context());
  const auto get = [&](FunctionAttribute attribute) -> uint64_t {
    int value = 0;
    cuda->check(cuda->cuFuncGetAttribute(&value, attribute, loaded_.function), "describe a kernel");
    return value;
  };
  info_ = {.max_group_items = get(FunctionAttribute::MaxThreadsPerBlock),
           .preferred_group_multiple = device_.simd_lanes,
           .private_bytes = get(FunctionAttribute::LocalSizeBytes),
           .rivals = loaded_.rivals};
  // Without this a launch gets at most 48 KiB.
  const int spare = device_.local_memory_bytes - get(FunctionAttribute::SharedSizeBytes);
  cuda->check(cuda->cuFuncSetAttribute(loaded_.function,
                                       FunctionAttribute::MaxDynamicSharedSizeBytes, spare),
              "give a kernel its local memory");
}

Size3 CudaCode::choose_local_size(const Size3& global_size) const {
  if (fixed_local_size_) return *fixed_local_size_;
  const uint64_t warp = device_.simd_lanes;
  const uint64_t share = std::max(volume(global_size) / device_.compute_units, 4 * warp);
  const uint64_t items = std::min({share, largest_chosen_group, info_.max_group_items});
  const auto fit = [&](uint64_t width) {
    return fit_local_size(global_size, {width, items, device_.max_local_size[2]}, items, warp);
  };
  // Neighbouring rows share data, so a tile is best unless it is much the smaller.
  const Size3 tile = fit(widest_chosen_tile);
  const Size3 row = fit(items);
  return 3 * volume(tile) >= 2 * volume(row) ? tile : row;
}

void CudaCode::encode(const Dispatch& dispatch, LaunchList& launches) const {
  const Grid& grid = dispatch.grid;
  nvptx::LaunchRecord record{.global_offset = grid.global_offset,
                             .dimensions = static_cast<uint16_t>(grid.dimensions)};
  for (size_t axis = 0; axis < 3; ++axis) {
    record.group_count[axis] = divide_up(grid.global_size[axis], grid.local_size[axis]);
    record.whole_group[axis] = grid.local_size[axis];
    record.last_group[axis] =
        grid.global_size[axis] - (record.group_count[axis] - 1) * grid.local_size[axis];
  }
  const auto launch_box = [&](const Size3& first, const Size3& count, const Size3& local) {
    record.first_group = first;
    KernelLaunch& launch =
        launches.add(loaded_, count, local, nvptx::record_offset(kernel_), record);
    launch.shared_bytes = dispatch.dynamic_local_bytes + nvptx::moved_local_bytes(kernel_);
    std::ranges::copy(dispatch.arguments, launch.parameters.begin());
    for (const Binding& binding : dispatch.bindings) {
      const Address address =
          binding.memory != nullptr ? binding.memory->address() + binding.offset : 0;
      std::memcpy(&launch.parameters[kernel_.parameters[binding.parameter].offset], &address,
                  sizeof address);
    }
  };
  const auto launch_blocks = [&](const Size3& origin, const Size3& blocks, const Size3& local) {
    for_each_box(blocks, largest_grid, [&](const Size3& first, const Size3& count) {
      launch_box({origin[0] + first[0], origin[1] + first[1], origin[2] + first[2]}, count, local);
    });
  };
  if (record.last_group != record.whole_group) return for_each_group_size(grid, launch_blocks);
  if (!loaded_.merges_groups) return launch_blocks({}, record.group_count, grid.local_size);
  const Size3 local = merged_block(grid.global_size, device_.max_local_size);
  Size3 blocks{};
  std::ranges::transform(grid.global_size, local, blocks.begin(), divide_up);
  launch_blocks({}, blocks, local);
}

}  // namespace plait::backend::cuda
