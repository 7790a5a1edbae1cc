#include "backend/cuda/helper_kernel.hpp"

namespace plait::backend::cuda {
namespace {

using compiler::nvptx::LaunchRecord;

constexpr uint64_t block_threads = 256;
// Small transfers are quickest with one unit a thread, and large ones with several.
constexpr uint64_t blocks_before_looping = 256;
constexpr uint64_t most_units_per_thread = 16;

constexpr std::string_view wait_for_previous_kernel = R"(
  griddepcontrol.wait;
  @%lets_next_start griddepcontrol.launch_dependents;)";

// The stride is a multiple of the pattern, so a thread that fills writes one value over and over.
// Loads are volatile since the host may have written what they read.
constexpr std::string_view text = R"(
.version 7.8
.target sm_{sm}
.address_size 64

.visible .entry plait_kernel(.param .align 16 .b8 helper[{size}]) {{
  .reg .b32 %block, %blocks, %thread, %flag, %a, %b, %c, %d;
  .reg .b64 %to, %from, %bytes, %unit, %offset, %stride, %place, %word;
  .reg .pred %lets_next_start, %holds, %is_first, %is_wide, %is_byte;

  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %offset, %thread;
  mad.wide.u32 %offset, %block, {threads}, %offset;
  mul.wide.u32 %stride, %blocks, {threads};
  ld.param.u8 %flag, [helper + {lets_next_start}];
  setp.ne.u32 %lets_next_start, %flag, 0;{wait}

  ld.param.u64 %place, [helper + {beacon_address}];
  ld.param.u64 %word, [helper + {beacon_value}];
  ld.param.u8 %flag, [helper + {fences_beacon}];
  setp.eq.u64 %is_first, %offset, 0;
  setp.ne.and.u64 %is_first, %place, 0, %is_first;
  setp.ne.and.u32 %holds, %flag, 0, %is_first;
  @%holds fence.acq_rel.sys;
  @%is_first st.volatile.global.u64 [%place], %word;

  ld.param.v2.u64 {{%to, %from}}, [helper];
  ld.param.v2.u64 {{%bytes, %unit}}, [helper + 16];
  mul.lo.u64 %offset, %offset, %unit;
  mul.lo.u64 %stride, %stride, %unit;
  setp.gt.u64 %is_wide, %unit, 4;
  setp.eq.u64 %is_byte, %unit, 1;
  setp.ne.u64 %holds, %from, 0;
  @%holds bra copy;

  and.b64 %word, %offset, 127;
  mov.u64 %place, helper;
  add.u64 %place, %place, %word;
  ld.param.u32 %a, [%place + {pattern}];
  @%is_wide ld.param.u32 %b, [%place + {pattern} + 4];
fill:
  setp.ge.u64 %holds, %offset, %bytes;
  @%holds ret;
  add.u64 %place, %to, %offset;
  @%is_wide st.global.v2.u32 [%place], {{%a, %b}};
  @!%is_wide st.global.u32 [%place], %a;
  add.u64 %offset, %offset, %stride;
  bra fill;

copy:
  setp.ge.u64 %holds, %offset, %bytes;
  @%holds ret;
  add.u64 %word, %from, %offset;
  add.u64 %place, %to, %offset;
  add.u64 %offset, %offset, %stride;
  setp.eq.u64 %holds, %unit, 4;
  @%is_wide ld.volatile.global.v4.u32 {{%a, %b, %c, %d}}, [%word];
  @%holds ld.volatile.global.u32 %a, [%word];
  @%is_byte ld.volatile.global.u8 %a, [%word];
  @%is_wide st.global.v4.u32 [%place], {{%a, %b, %c, %d}};
  @%holds st.global.u32 [%place], %a;
  @%is_byte st.global.u8 [%place], %a;
  bra copy;
}}
)";

}  // namespace

std::string helper_ptx(const compiler::nvptx::Target& target) {
  constexpr size_t record = sizeof(HelperArguments);
  return fmt::format(fmt::runtime(text), fmt::arg("sm", target.starts_early() ? 90 : 75),
                     fmt::arg("wait", target.starts_early() ? wait_for_previous_kernel : ""),
                     fmt::arg("size", record + sizeof(LaunchRecord)),
                     fmt::arg("threads", block_threads),
                     fmt::arg("pattern", offsetof(HelperArguments, pattern)),
                     fmt::arg("lets_next_start", record + offsetof(LaunchRecord, lets_next_start)),
                     fmt::arg("fences_beacon", record + offsetof(LaunchRecord, fences_beacon)),
                     fmt::arg("beacon_address", record + offsetof(LaunchRecord, beacon_address)),
                     fmt::arg("beacon_value", record + offsetof(LaunchRecord, beacon_value)));
}

KernelLaunch& add_helper(const LoadedKernel& helper, const HelperArguments& arguments,
                         LaunchList& launches) {
  const bool is_idle = arguments.bytes == 0;
  const uint64_t unlooped =
      is_idle ? 1 : divide_up(arguments.bytes, arguments.unit * block_threads);
  const uint64_t blocks = std::max(std::min(unlooped, blocks_before_looping),
                                   divide_up(unlooped, most_units_per_thread));
  KernelLaunch& launch = launches.add(helper, {blocks, 1, 1}, {is_idle ? 1 : block_threads, 1, 1},
                                      sizeof arguments, {});
  std::ranges::copy(object_bytes(arguments), launch.parameters.begin());
  return launch;
}

}  // namespace plait::backend::cuda
