// The smallest program: it squares three numbers on the first device.
#include <iostream>

#include <kompute/Kompute.hpp>

int main() try {
  kp::Manager manager;
  const auto numbers = manager.tensor({1, 2, 3});
  const auto square = manager.algorithm({numbers}, kp::compileShader(R"(
      #version 450
      layout(binding = 0) buffer Numbers { float x[]; };
      void main() { x[gl_GlobalInvocationID.x] *= x[gl_GlobalInvocationID.x]; })"));

  manager.sequence()
      ->record<kp::OpSyncDevice>({numbers})
      ->record<kp::OpAlgoDispatch>(square)
      ->record<kp::OpSyncLocal>({numbers})
      ->eval();

  for (const float number : numbers->vector()) std::cout << number << ' ';
  std::cout << "on " << manager.getDeviceProperties().deviceName.data() << '\n';
  return numbers->vector() == std::vector<float>{1, 4, 9} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
