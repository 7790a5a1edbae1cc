plait_test(kernels atomic_test.cpp collective_test.cpp common_test.cpp conversion_test.cpp
  feature_test.cpp generic_test.cpp half_test.cpp integer_test.cpp
  language_test.cpp math_test.cpp memory_test.cpp printf_test.cpp relaxed_math_test.cpp)
