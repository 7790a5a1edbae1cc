// Trains a logistic regression by gradient descent until its loss stops falling, and checks that it
// has found the weights that made the data. All steps run on the device: the host records a round
// of them once, evaluates it again and again, and reads back only the model.
#include <cmath>
#include <iostream>
#include <random>

#include <kompute/Kompute.hpp>

namespace {

constexpr uint32_t samples = 1 << 14;
constexpr uint32_t group_size = 256;
constexpr int steps_per_round = 20;
constexpr int most_rounds = 200;
constexpr float learning_rate = 1;
constexpr std::array<float, 3> true_weights{2, -3, 0.5F};  // The last is the bias.

// Each vec4 has three values that go with the weights, and then a label or a loss.
constexpr const char* declarations = R"(#version 450
  layout(local_size_x = GROUP_SIZE) in;
  layout(binding = 0) readonly buffer Samples { vec4 samples[]; };
  layout(binding = 1) buffer Sums { vec4 sums[]; };
  layout(binding = 2) buffer Model { vec3 weights; float loss; };

  shared vec4 partial[GROUP_SIZE];
  vec4 sum_over_group(vec4 value) {
    const uint i = gl_LocalInvocationID.x;
    partial[i] = value;
    for (uint half_size = GROUP_SIZE / 2; half_size > 0; half_size /= 2) {
      barrier();
      if (i < half_size) partial[i] += partial[i + half_size];
    }
    return partial[i];  // The sum, for the first invocation.
  })";

constexpr const char* sum_gradients = R"(
  void main() {
    const vec4 point = samples[gl_GlobalInvocationID.x];
    const float z = dot(weights, point.xyz);
    const float error = 1 / (1 + exp(-z)) - point.w;
    const vec4 sum = sum_over_group(vec4(error * point.xyz, log(1 + exp(z)) - point.w * z));
    if (gl_LocalInvocationID.x == 0) sums[gl_WorkGroupID.x] = sum;
  })";

constexpr const char* descend = R"(
  layout(push_constant) uniform Step { float rate; };
  void main() {
    const uint i = gl_LocalInvocationID.x;
    const vec4 mean = sum_over_group(i < sums.length() ? sums[i] : vec4(0)) / samples.length();
    if (i != 0) return;
    weights -= rate * mean.xyz;
    loss = mean.w;
  })";

std::vector<uint32_t> compile(const char* entry) {
  return kp::compileShader(std::string(declarations) + entry,
                           {"GROUP_SIZE=" + std::to_string(group_size)});
}

std::vector<float> make_samples() {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> data;
  for (uint32_t i = 0; i < samples; ++i) {
    const float x = normal(random);
    const float y = normal(random);
    const float z = true_weights[0] * x + true_weights[1] * y + true_weights[2];
    const bool label = std::bernoulli_distribution(1 / (1 + std::exp(-z)))(random);
    data.insert(data.end(), {x, y, 1, label ? 1.0F : 0.0F});
  }
  return data;
}

}  // namespace

int main() try {
  kp::Manager manager;
  constexpr uint32_t groups = samples / group_size;
  const auto data = manager.tensor(make_samples());
  const auto sums = manager.tensorT<float>(4 * groups, kp::Memory::MemoryTypes::eStorage);
  const auto model = manager.tensor({0, 0, 0, 0});
  const auto gradients = manager.algorithm({data, sums, model}, compile(sum_gradients), {groups});
  const auto step =
      manager.algorithm({data, sums, model}, compile(descend), {1}, {}, {learning_rate});
  manager.sequence()->eval<kp::OpSyncDevice>({data, model});

  const auto round = manager.sequence();
  for (int i = 0; i < steps_per_round; ++i) {
    round->record<kp::OpAlgoDispatch>(gradients)->record<kp::OpAlgoDispatch>(step);
  }
  round->record<kp::OpSyncLocal>({model});

  const float* found = model->data();
  const float& loss = found[3];
  int rounds = 0;
  for (float before = INFINITY; before - loss > 1e-7F && rounds < most_rounds; ++rounds) {
    before = rounds == 0 ? INFINITY : loss;
    round->eval();
  }

  std::cout << "After " << rounds * steps_per_round << " steps the loss is " << loss << ".\n";
  bool is_close = true;
  for (size_t i = 0; i < true_weights.size(); ++i) {
    std::cout << "Weight " << i << ": " << found[i] << " (" << true_weights[i]
              << " made the data)\n";
    is_close = is_close && std::abs(found[i] - true_weights[i]) < 0.15F;
  }
  return rounds < most_rounds && is_close ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
