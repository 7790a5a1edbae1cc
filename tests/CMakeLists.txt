find_package(GTest REQUIRED)

add_subdirectory(support)

# plait_test(NAME source...) makes the program test_NAME and registers it with CTest.
function(plait_test name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE plait_test_support)
  target_precompile_headers(test_${name} REUSE_FROM plait_test_support)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

foreach(suite base compiler kernels vectorizer shaders device core ops opencl kompute ggml cli)
  add_subdirectory(${suite})
endforeach()
