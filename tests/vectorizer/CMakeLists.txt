plait_test(vectorizer
  code_shape_test.cpp known_results_test.cpp random_kernel.cpp random_kernel_test.cpp widths.cpp)
