// Computes y = a * x + y on every OpenCL device, checks the result and prints the time.
// It is an ordinary OpenCL program: run it with `plait exec -- example_saxpy`.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300

#include <chrono>
#include <cstdio>
#include <numeric>
#include <vector>

#include <CL/opencl.hpp>

namespace {

constexpr const char* source = R"(
  kernel void saxpy(float a, global const float* x, global float* y) {
    const size_t i = get_global_id(0);
    y[i] += a * x[i];
  })";

bool run_on(const cl::Device& device) {
  constexpr size_t count = 1 << 18;
  constexpr int timed_runs = 15;
  std::vector<float> x(count);
  std::iota(x.begin(), x.end(), 0.0F);
  std::vector<float> y(count, 1.0F);

  const cl::Context context(device);
  cl::CommandQueue queue(context, device);
  const cl::Buffer x_buffer(queue, x.begin(), x.end(), true);
  const cl::Buffer y_buffer(queue, y.begin(), y.end(), false);
  cl::KernelFunctor<float, cl::Buffer, cl::Buffer> saxpy(cl::Program(context, source, true),
                                                         "saxpy");
  const auto run = [&] { saxpy(cl::EnqueueArgs(queue, count), 2.0F, x_buffer, y_buffer); };

  run();  // The first launch compiles the kernel.
  queue.finish();
  const auto start = std::chrono::steady_clock::now();
  for (int index = 0; index < timed_runs; ++index) run();
  queue.finish();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;

  cl::copy(queue, y_buffer, y.begin(), y.end());
  size_t wrong = 0;
  for (size_t index = 0; index < count; ++index) {
    wrong += y[index] != 1 + 2 * (timed_runs + 1) * x[index] ? 1 : 0;
  }
  std::printf("%s: saxpy over %zu floats is %s, %.1f us a run\n",
              device.getInfo<CL_DEVICE_NAME>().c_str(), count, wrong == 0 ? "correct" : "WRONG",
              time.count() / timed_runs);
  return wrong == 0;
}

}  // namespace

int main() {
  try {
    std::vector<cl::Device> devices;
    cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ALL, &devices);
    bool all_correct = !devices.empty();
    for (const cl::Device& device : devices) all_correct &= run_on(device);
    if (devices.empty()) std::fputs("There is no device.\n", stderr);
    return all_correct ? 0 : 1;
  } catch (const cl::Error& error) {
    std::fprintf(stderr, "%s failed with error %d.\n", error.what(), error.err());
    return 1;
  }
}
