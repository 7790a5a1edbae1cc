// What the library adds around shaders: evals, objects and transfers.
#include "kompute/session.hpp"
#include "shaders.inc"

namespace plait::bench::kompute {
namespace {

using Words = Array<uint32_t>;

constexpr int small_count = 1024;
constexpr int chain_length = 200;

Algorithm adder(Session& s, const Words& values, int amount) {
  return s.algorithm(ADD_COMP_SPV, {values}, {small_count / 64}, {}, {amount});
}

// Adding to a spoiled output, whose words are all ones, gives one less than the sum.
Action expect_added(Session& s, const Words& values, uint32_t total) {
  return expect(s, values, 0, [=](int) { return total - 1; });
}

Action evaluate(const Sequence& sequence) {
  return [sequence] { sequence->eval(); };
}

Workload empty_eval(Session& s) {
  const Words values = s.output<uint32_t>(small_count);
  return {evaluate(s.chain(s.algorithm(EMPTY_COMP_SPV, {values}, {1}), 1)),
          expect_added(s, values, 0)};
}

Workload record_and_eval(Session& s) {
  const Words values = s.output<uint32_t>(small_count);
  return {[add = adder(s, values, 3), sequence = s.manager.sequence()] {
            sequence->eval<kp::OpAlgoDispatch>(add);
          },
          expect_added(s, values, 3)};
}

Workload new_sequence(Session& s) {
  const Words values = s.output<uint32_t>(small_count);
  return {[&s, add = adder(s, values, 3)] {
            s.chain(add, 1)->eval();
            s.manager.clear();
          },
          expect_added(s, values, 3)};
}

Workload write_run_read(Session& s) {
  const std::vector<uint32_t> in = s.random<uint32_t>(small_count, 0, 1000);
  const Words values = s.output<uint32_t>(small_count);
  const Sequence sequence = s.manager.sequence()
                                ->record<kp::OpTensorSyncDevice>(Tensors{values})
                                ->record<kp::OpAlgoDispatch>(adder(s, values, 3))
                                ->record<kp::OpTensorSyncLocal>(Tensors{values});
  const auto run = [=] {
    values.tensor->setRawData(in.data());
    sequence->eval();
    std::copy_n(values.tensor->data<uint32_t>(), small_count, values.host->data());
  };
  return {run, [=] {
            for (int i = 0; i < small_count; ++i) {
              require(values[i] == in[i] + 3, "Element {} is wrong.", i);
            }
          }};
}

Workload chain(Session& s) {
  const Words values = s.output<uint32_t>(small_count);
  return {evaluate(s.chain(adder(s, values, 3), chain_length)),
          expect_added(s, values, 3 * chain_length), chain_length};
}

Workload tensor(Session& s) {
  const std::vector<float> in = s.random<float>(small_count, 1, 2);
  const auto last = std::make_shared<float>();
  return {[=, &s] {
            *last = s.manager.tensor(in)->data()[small_count - 1];
            s.manager.clear();
          },
          [=] { require(*last == in.back(), "The tensor holds other data."); }};
}

// A library may allocate lazily, so this one is also used.
Workload tensor_and_use(Session& s) {
  const std::vector<uint32_t> in = s.random<uint32_t>(small_count, 0, 1000);
  const Words values = s.output<uint32_t>(small_count);
  const auto run = [=, &s, sequence = s.manager.sequence()] {
    const std::shared_ptr<kp::Tensor> made = s.manager.tensorT(in);
    sequence->record<kp::OpTensorSyncDevice>(Tensors{made})
        ->record<kp::OpTensorCopy>(Tensors{made, values})
        ->eval()
        ->clear();
    s.manager.clear();
  };
  return {run, expect(s, values, 0, [=](int i) { return in[i]; })};
}

// From SPIR-V to the first result. A new constant makes it a shader that no cache has seen.
Workload build(Session& s, int step) {
  const Words values = s.output<uint32_t>(small_count);
  const auto amount = std::make_shared<int>(1000);
  const auto run = [=, &s, sequence = s.manager.sequence()] {
    sequence->eval<kp::OpAlgoDispatch>(adder(s, values, *amount += step));
    s.manager.clear();
  };
  return {run, expect(s, values, 0, [=](int) { return *amount - 1; })};
}

Workload algorithm_again(Session& s) {
  return build(s, 0);
}

Workload algorithm_cold(Session& s) {
  return build(s, 1);
}

Words transfer_input(Session& s) {
  return s.input<uint32_t>(s.pick(8 << 20, 16 << 20), 0, UINT32_MAX);
}

Workload upload(Session& s) {
  const Words in = transfer_input(s), out = s.output<uint32_t>(in.size());
  const Sequence sequence = s.manager.sequence()->record<kp::OpTensorSyncDevice>(Tensors{out});
  const auto run = [=] {
    out.tensor->setRawData(in.host->data());
    sequence->eval();
  };
  const Action compare = expect_all(s, out, [=] { return *in.host; });
  return {run, [=] {
            out.tensor->data<uint32_t>()[0] ^= 1;  // Only the device's copy should count.
            compare();
          }};
}

Workload download(Session& s) {
  const Words in = transfer_input(s);
  const Words copy{in.tensor, std::make_shared<std::vector<uint32_t>>(in.size())};
  const auto check = [=, &s] {
    std::fill_n(in.tensor->data<uint32_t>(), in.size(), 0);
    require(s.read(copy) == *in.host, "The data read differ from those written.");
  };
  return {[=, &s] { s.read(copy); }, check};
}

}  // namespace

std::vector<Case> api_cases() {
  return {{"empty_eval", empty_eval, "latency"},
          {"record_and_eval", record_and_eval, "latency"},
          {"new_sequence", new_sequence, "latency"},
          {"write_run_read", write_run_read, "latency"},
          {"chain", chain, "latency"},
          {"tensor", tensor, "create"},
          {"tensor_and_use", tensor_and_use, "create"},
          {"algorithm_again", algorithm_again, "create"},
          {"algorithm_cold", algorithm_cold, "create"},
          {"upload", upload, "transfer"},
          {"download", download, "transfer"}};
}

}  // namespace plait::bench::kompute
