# Few files, since each has to parse Vulkan-Hpp.
plait_test(kompute interop_test.cpp objects_test.cpp sequence_test.cpp)
target_link_libraries(test_kompute PRIVATE kompute::kompute)
set_tests_properties(kompute PROPERTIES FAIL_REGULAR_EXPRESSION "Validation Error" ENVIRONMENT
  "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation;VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT")

set(scratch ${CMAKE_CURRENT_BINARY_DIR}/scratch)
add_test(NAME kompute_installed COMMAND ${CMAKE_COMMAND}
  -D BUILD=${PROJECT_BINARY_DIR} -D EXAMPLES=${PROJECT_SOURCE_DIR}/examples/kompute
  -D COMPILER=${CMAKE_CXX_COMPILER} -D GENERATOR=${CMAKE_GENERATOR} -D SCRATCH=${scratch}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/installed_test.cmake)

if(PLAIT_BUILD_BENCH)
  foreach(example square logistic_regression)
    add_test(NAME kompute_${example} COMMAND example_${example})
    set_tests_properties(kompute_${example} PROPERTIES ENVIRONMENT PLAIT_CACHE=0)
  endforeach()
endif()
