// Sorting, searching, scans, reductions and histograms.

#include <numeric>

#include "cases/cases.hpp"

namespace plait::bench {
namespace {

using Keys = std::vector<uint32_t>;

Array<uint32_t> random_keys(Session& s, int count) {
  return s.input<uint32_t>(count, 0, UINT32_MAX);
}

Keys sorted(Keys keys) {
  std::ranges::sort(keys);
  return keys;
}

Action clear(Session& s, const Array<uint32_t>& array) {
  return [=, &s] { s.queue.enqueueFillBuffer(array.buffer, cl_uint{0}, 0, array.bytes()); };
}

Workload bitonic_sort(Session& s) {
  const int n = 1 << s.pick(10, 16, 20, 22);
  const auto in = random_keys(s, n);
  const auto keys = s.output<uint32_t>(n);
  const cl::Program program = s.build(kernel_source("bitonic_sort"));
  cl::Kernel kernel(program, "bitonic_step");
  const auto run = [=, &s, step = s.enqueuer(kernel, {{n}})]() mutable {
    s.queue.enqueueCopyBuffer(in.buffer, keys.buffer, 0, 0, in.bytes());
    kernel.setArg(2, keys.buffer);
    for (int block = 2; block <= n; block *= 2) {
      for (int gap = block / 2; gap > 0; gap /= 2) {
        kernel.setArg(0, block);
        kernel.setArg(1, gap);
        step();
      }
    }
  };
  return {run, expect_all(s, keys, [=] { return sorted(*in.host); })};
}

Workload block_sort(Session& s) {
  constexpr int block = 512;
  const int n = block * s.size(4, 256, 8192, 32768);
  const auto in = random_keys(s, n);
  const auto out = s.output<uint32_t>(n);
  return {s.launch("block_sort", {{n / 2}, {block / 2}, Groups::Fixed}, in, out,
                   cl::Local(block * sizeof(cl_uint))),
          expect(s, out, 0, [=](int i) {
            const auto start = in.host->begin() + i / block * block;
            return sorted({start, start + block})[i % block];
          })};
}

// Scans each group, then the groups' totals, and adds those back.
Action plan_scan(Session& s, const cl::Program& program, const Array<uint32_t>& in,
                 const Array<uint32_t>& out) {
  constexpr int group = 256;
  const int n = in.size(), groups = (n + group - 1) / group;
  const auto totals = s.output<uint32_t>(groups), scanned = s.output<uint32_t>(groups);
  Action scan_groups =
      s.launch(program, "scan_groups", {{n}, {group}, Groups::Fixed}, n, in, out, totals);
  if (groups == 1) return scan_groups;
  return in_order(
      {scan_groups, plan_scan(s, program, totals, scanned),
       s.launch(program, "add_totals", {{n}, {group}, Groups::Fixed}, n, scanned, out)});
}

Workload scan(Session& s) {
  const auto in = s.input<uint32_t>(s.size(10'003, 1'000'003, 16'000'003, 16'000'003), 0, 100);
  const auto out = s.output<uint32_t>(in.size());
  return {plan_scan(s, s.build(kernel_source("scan")), in, out), expect_all(s, out, [=] {
            Keys sums(in.size());
            std::inclusive_scan(in.host->begin(), in.host->end(), sums.begin());
            return sums;
          })};
}

// One pass of a radix sort: counts the digits in each chunk, scans the counts and moves the keys.
Workload radix_pass(Session& s) {
  constexpr int digits = 16, shift = 8, chunk = 64;
  const int n = s.size(8000, 500'000, 16'000'000, 16'000'000), chunks = (n + chunk - 1) / chunk;
  const auto in = random_keys(s, n), out = s.output<uint32_t>(n);
  const auto counts = s.output<uint32_t>(digits * chunks), ends = s.output<uint32_t>(counts.size());
  const cl::Program program = s.build(kernel_source("radix_pass") + kernel_source("scan"));
  const Range range{{chunks}, {64}};
  return {in_order({s.launch(program, "count_digits", range, n, chunk, chunks, shift, in, counts),
                    plan_scan(s, program, counts, ends),
                    s.launch(program, "move_keys", range, n, chunk, chunks, shift, in, counts, ends,
                             out)}),
          expect_all(s, out, [=] {
            Keys keys;
            for (uint32_t digit = 0; digit < digits; ++digit) {
              std::ranges::copy_if(*in.host, back_inserter(keys),
                                   [=](uint32_t key) { return (key >> shift) % digits == digit; });
            }
            return keys;
          })};
}

Workload reduce(Session& s) {
  constexpr int group = 256;
  const int n = s.size(20'001, 2'000'001, 32'000'001, 32'000'001);
  const auto in = s.input<float>(n);
  const auto sums = s.output<float>((n + group - 1) / group);
  return {s.launch("reduce", {{n}, {group}, Groups::Fixed}, n, in, sums,
                   cl::Local(group * sizeof(float))),
          expect(s, sums, 1e-4, [=](int i) {
            return sum(i * group, std::min(n, (i + 1) * group), [&](int k) { return in[k]; });
          })};
}

Workload ddot(Session& s) {
  constexpr int group = 256;
  const int n = s.size(20'000, 1'000'000, 10'000'000, 16'000'000),
            groups = s.size(8, 64, 256, 1024);
  const auto x = s.input<double>(n), y = s.input<double>(n);
  const auto sums = s.output<double>(groups);
  return {s.launch("ddot", {{groups * group}, {group}, Groups::Fixed}, n, x, y, sums,
                   cl::Local(group * sizeof(double))),
          expect(s, sums, 1e-10, [=](int i) {
            double total = 0;
            for (int start = i * group; start < n; start += groups * group) {
              total += sum(start, std::min(n, start + group), [&](int k) { return x[k] * y[k]; });
            }
            return total;
          })};
}

Workload softmax(Session& s) {
  const int rows = s.size(8, 1000, 16'000, 30'000), cols = s.size(1000);
  const auto in = s.input<float>(rows * cols, -4, 4);
  const auto out = s.output<float>(rows * cols);
  return {s.launch("softmax", {{rows * 128}, {128}, Groups::Fixed}, cols, in, out),
          expect(s, out, 1e-7, [=](int i) {
            const auto power = [&](int k) { return std::exp(double{in[k]}); };
            return power(i) / sum(i / cols * cols, (i / cols + 1) * cols, power);
          })};
}

Workload histogram(Session& s) {
  const int n = s.size(20'000, 2'000'000, 64'000'000, 64'000'000),
            groups = s.size(4, 64, 256, 1024);
  const auto data = s.input<uint8_t>(n, 0, 255);
  const auto bins = s.output<uint32_t>(256);
  return {in_order({clear(s, bins),
                    s.launch("histogram", {{groups * 256}, {256}, Groups::Fixed}, n, data, bins)}),
          expect_all(s, bins, [=] {
            Keys counts(256);
            for (const uint8_t value : *data.host) ++counts[value];
            return counts;
          })};
}

Workload compact(Session& s) {
  constexpr uint32_t threshold = UINT32_MAX / 16;
  const int n = s.size(20'000, 1'000'000, 16'000'000, 16'000'000);
  const auto in = random_keys(s, n);
  const auto out = s.output<uint32_t>(n), count = s.output<uint32_t>(1);
  Keys wanted = *in.host;
  std::erase_if(wanted, [](uint32_t key) { return key >= threshold; });
  const auto check = [=, &s, wanted = sorted(wanted)] {
    require(s.read(count)[0] == wanted.size(), "It kept {} of {} keys.", count[0], wanted.size());
    const auto kept = s.read(out).begin();
    require(sorted({kept, kept + count[0]}) == wanted, "It kept the wrong keys.");
  };
  return {in_order({clear(s, count), s.launch("compact", {{n}}, threshold, in, out, count)}),
          check};
}

Workload binary_search(Session& s) {
  const int n = s.size(1000, 100'000, 16'000'000, 1'000'000),
            queries = s.size(2000, 100'000, 500'000, 8'000'000);
  const auto table = s.input(sorted(s.random<uint32_t>(n, 0, UINT32_MAX)));
  const auto keys = random_keys(s, queries);
  const auto places = s.output<int>(queries);
  return {s.launch("binary_search", {{queries}}, n, table, keys, places),
          expect(s, places, 0, [=](int i) {
            return std::ranges::lower_bound(*table.host, keys[i]) - table.host->begin();
          })};
}

}  // namespace

std::vector<Case> primitive_cases() {
  return {{"bitonic_sort", bitonic_sort},
          {"block_sort", block_sort},
          {"scan", scan},
          {"radix_pass", radix_pass},
          {"reduce", reduce},
          {"ddot", ddot},
          {"softmax", softmax},
          {"histogram", histogram},
          {"compact", compact},
          {"binary_search", binary_search}};
}

}  // namespace plait::bench
