// A tiled matrix product, whose shader is compiled when the program is built. It is timed with the
// device's timestamps, and checked against the host.
#include <iostream>
#include <random>

#include <kompute/Kompute.hpp>

#include "matrix_product_comp.hpp"

namespace {

constexpr uint32_t size = 512;
constexpr uint32_t tile = 16;

// Small whole numbers, so that every sum is exact.
std::vector<float> random_matrix(std::mt19937& random) {
  std::vector<float> matrix(size * size);
  for (float& element : matrix) element = std::uniform_int_distribution<int>(-8, 8)(random);
  return matrix;
}

std::vector<float> multiply_on_host(const float* a, const float* b) {
  std::vector<float> c(size * size);
  for (uint32_t row = 0; row < size; ++row) {
    for (uint32_t k = 0; k < size; ++k) {
      for (uint32_t column = 0; column < size; ++column) {
        c[row * size + column] += a[row * size + k] * b[k * size + column];
      }
    }
  }
  return c;
}

}  // namespace

int main() try {
  kp::Manager manager;
  std::mt19937 random(1);
  const auto a = manager.tensor(random_matrix(random));
  const auto b = manager.tensor(random_matrix(random));
  const auto c = manager.tensorT<float>(size * size);

  const auto& words = shaders::MATRIX_PRODUCT_COMP_SPV;
  const auto product = manager.algorithm<uint32_t, float>({a, b, c}, {words.begin(), words.end()},
                                                          {size / tile, size / tile}, {size}, {});
  const auto sequence = manager.sequence(0, 3)
                            ->record<kp::OpSyncDevice>({a, b})
                            ->record<kp::OpAlgoDispatch>(product)
                            ->record<kp::OpSyncLocal>({c});
  for (int run = 0; run < 10; ++run) sequence->eval();

  const vk::PhysicalDeviceProperties device = manager.getDeviceProperties();
  const std::vector<uint64_t> ticks = sequence->getTimestamps();
  const double nanoseconds =
      static_cast<double>(ticks[2] - ticks[1]) * device.limits.timestampPeriod;
  const bool is_right = c->vector() == multiply_on_host(a->data(), b->data());
  std::cout << device.deviceName.data() << ": " << 2.0 * size * size * size / nanoseconds
            << " GFLOP/s, and the result is " << (is_right ? "right" : "wrong") << '\n';
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
