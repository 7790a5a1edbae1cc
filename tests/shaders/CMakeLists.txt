plait_test(shaders code_shape_test.cpp control_test.cpp cooperation_test.cpp function_test.cpp image_test.cpp
  number_test.cpp refusal_test.cpp resource_test.cpp robustness_test.cpp shader_test.cpp
  sub_group_test.cpp)
