// What a driver adds around kernels: launches, waits, buffers and transfers.

#include "cases/cases.hpp"

namespace plait::bench {
namespace {

using Words = Array<uint32_t>;

constexpr int small_count = 1024;
constexpr int chain_length = 200;

template <typename... Arguments>
Action launch_small(Session& s, const char* name, const Arguments&... arguments) {
  return s.launch(s.build(kernel_source("launches")), name, {{small_count}}, arguments...);
}

Action finish(Session& s) {
  return [&s] { s.queue.finish(); };
}

// Adding to a spoiled output, whose words are all ones, gives one less than the sum.
Action expect_added(Session& s, const Words& values, uint32_t total) {
  return expect(s, values, 0, [=](int) { return total - 1; });
}

Workload empty_round_trip(Session& s) {
  const Words values = s.output<uint32_t>(small_count);
  return {in_order({launch_small(s, "empty", values), finish(s)}), expect_added(s, values, 0)};
}

Workload chain_with_loops(Session& s) {
  const Words amounts = s.input<uint32_t>({1, 2, 3, 4, 5, 6, 7, 8});
  const Words values = s.output<uint32_t>(small_count);
  std::vector<Action> steps(chain_length, launch_small(s, "add_terms", 8, amounts, values));
  steps.push_back(finish(s));
  return {in_order(steps), expect_added(s, values, chain_length * 36), chain_length};
}

struct Chain {
  int length = chain_length;
  bool changes_argument = false;  // To a value that no launch had before.
  bool has_events = false;        // Each launch waits for the event of the one before.
};

Case chain_case(std::string name, Chain chain) {
  const auto prepare = [chain](Session& s) -> Workload {
    const Words values = s.output<uint32_t>(small_count);
    cl::Kernel kernel(s.build(kernel_source("launches")), "add");
    const auto total = std::make_shared<uint32_t>();
    set_arguments(kernel, 3, values);
    const auto run = [=, &s, amount = uint32_t{3}]() mutable {
      std::vector<cl::Event> before;
      *total = 0;
      for (int step = 0; step < chain.length; ++step) {
        if (chain.changes_argument) kernel.setArg(0, ++amount);
        *total += amount;
        cl::Event done;
        s.queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(small_count), cl::NullRange,
                                     &before, chain.has_events ? &done : nullptr);
        if (chain.has_events) before.assign(1, done);
      }
      chain.has_events ? before.front().wait() : s.queue.finish();
    };
    return {run, [=, &s] { expect_added(s, values, *total)(); }, chain.length};
  };
  return {std::move(name), prepare, "latency"};
}

Workload write_run_read(Session& s) {
  const Words in = s.input<uint32_t>(small_count, 0, 1000);
  const Words values = s.output<uint32_t>(small_count);
  const auto run = [=, &s, add = launch_small(s, "add", 3, values)] {
    s.queue.enqueueWriteBuffer(values.buffer, CL_FALSE, 0, in.bytes(), in.host->data());
    add();
    s.read(values);
  };
  return {run, expect(s, values, 0, [=](int i) { return in[i] + 3; })};
}

// Drivers allocate lazily, so the buffer is also used.
Workload create_buffer(Session& s) {
  const Words values = s.output<uint32_t>(small_count);
  const auto run = [=, &s] {
    const cl::Buffer buffer(s.context, CL_MEM_READ_WRITE, 1 << 20);
    s.queue.enqueueFillBuffer(buffer, cl_uint{7}, 0, values.bytes());
    s.queue.enqueueCopyBuffer(buffer, values.buffer, 0, 0, values.bytes());
    s.queue.finish();
  };
  return {run, expect(s, values, 0, [](int) { return 7; })};
}

Words transfer_input(Session& s) {
  return s.input<uint32_t>(s.pick(16 << 20, 32 << 20), 0, UINT32_MAX);
}

// For a transfer from `in` to `out`.
Workload transfer(Session& s, auto move) {
  const Words in = transfer_input(s), out = s.output<uint32_t>(in.size());
  return {[=] { move(in, out); }, expect_all(s, out, [=] { return *in.host; })};
}

Workload write(Session& s) {
  return transfer(s, [&s](const Words& in, const Words& out) {
    s.queue.enqueueWriteBuffer(out.buffer, CL_TRUE, 0, in.bytes(), in.host->data());
  });
}

Workload copy(Session& s) {
  return transfer(s, [&s](const Words& in, const Words& out) {
    s.queue.enqueueCopyBuffer(in.buffer, out.buffer, 0, 0, in.bytes());
  });
}

Workload map_write(Session& s) {
  return transfer(s, [&s](const Words& in, const Words& out) {
    void* mapped = s.queue.enqueueMapBuffer(out.buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                                            in.bytes());
    std::ranges::copy(*in.host, static_cast<uint32_t*>(mapped));
    s.queue.enqueueUnmapMemObject(out.buffer, mapped);
  });
}

Workload read(Session& s) {
  const Words in = transfer_input(s);
  const Words copy{in.buffer, std::make_shared<std::vector<uint32_t>>(in.size())};
  const auto check = [=, &s] {
    std::ranges::fill(*copy.host, 0);
    require(s.read(copy) == *in.host, "The data read differ from those written.");
  };
  return {[=, &s] { s.read(copy); }, check};
}

Workload fill(Session& s) {
  const Words out = s.output<uint32_t>(s.pick(16 << 20, 32 << 20));
  return {
      [=, &s] { s.queue.enqueueFillBuffer(out.buffer, cl_uint4{{0, 1, 2, 3}}, 0, out.bytes()); },
      expect(s, out, 0, [](int i) { return i % 4; })};
}

}  // namespace

std::vector<Case> runtime_cases() {
  return {{"empty_round_trip", empty_round_trip, "latency"},
          chain_case("chain", {}),
          chain_case("chain_changing", {.changes_argument = true}),
          chain_case("chain_with_events", {.has_events = true}),
          chain_case("chain_changing_events", {.changes_argument = true, .has_events = true}),
          chain_case("long_chain", {.length = 5000}),
          chain_case("long_chain_changing", {.length = 5000, .changes_argument = true}),
          {"chain_with_loops", chain_with_loops, "latency"},
          {"write_run_read", write_run_read, "latency"},
          {"create_buffer", create_buffer, "latency"},
          {"write", write, "transfer"},
          {"read", read, "transfer"},
          {"map_write", map_write, "transfer"},
          {"copy", copy, "transfer"},
          {"fill", fill, "transfer"}};
}

}  // namespace plait::bench
