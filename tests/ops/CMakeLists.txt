plait_test(ops convert_test.cpp host_tensor.cpp ops_test.cpp product_test.cpp ptx_test.cpp
  set_rows_test.cpp vision_test.cpp)
target_sources(test_ops PRIVATE attention_test.cpp quantized_rows_test.cpp quantized_tensor.cpp
  weight_product_test.cpp)
target_sources(test_ops PRIVATE formula_test.cpp recurrence_test.cpp rotation_test.cpp
  sort_test.cpp unfold_test.cpp)
