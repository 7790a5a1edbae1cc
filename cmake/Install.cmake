# The installed tree, which can be moved: no file in it names its prefix. The build tree gets the
# same ICD and pkg-config files.
include(CMakePackageConfigHelpers)

# What a program links in order to use OpenCL. The loader then finds the driver at run time.
add_library(plait_opencl_api INTERFACE)
add_library(plait::opencl ALIAS plait_opencl_api)
set_target_properties(plait_opencl_api PROPERTIES EXPORT_NAME opencl)
target_link_libraries(plait_opencl_api INTERFACE $<INSTALL_INTERFACE:OpenCL::OpenCL>)
target_include_directories(plait_opencl_api INTERFACE $<INSTALL_INTERFACE:include>)

# A loader passes the line of an ICD file to dlopen, which looks for a bare name on the library
# path. The build tree stays where it is, so there the path is written out.
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/etc/OpenCL/vendors/plait.icd
  CONTENT "$<TARGET_FILE:plait-opencl>\n")
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/to_install/plait.icd
  CONTENT "$<TARGET_FILE_NAME:plait-opencl>\n")

configure_file(${CMAKE_CURRENT_LIST_DIR}/plait-opencl.pc.in lib/pkgconfig/plait-opencl.pc @ONLY)
configure_file(${CMAKE_CURRENT_LIST_DIR}/plait-ggml.pc.in to_install/plait-ggml.pc @ONLY)
write_basic_package_version_file(to_install/plait-config-version.cmake
  COMPATIBILITY SameMinorVersion)

install(TARGETS plait-opencl plait-opencl-entry plait-preload LIBRARY DESTINATION lib)
install(TARGETS plait-ggml EXPORT plait LIBRARY DESTINATION lib)
install(TARGETS plait_opencl_api EXPORT plait)
install(DIRECTORY include/ DESTINATION include)
install(EXPORT plait NAMESPACE plait:: FILE plait-targets.cmake DESTINATION lib/cmake/plait)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/plait-config.cmake
  ${PROJECT_BINARY_DIR}/to_install/plait-config-version.cmake DESTINATION lib/cmake/plait)
install(FILES ${PROJECT_BINARY_DIR}/to_install/plait.icd DESTINATION etc/OpenCL/vendors)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/plait-opencl.pc
  ${PROJECT_BINARY_DIR}/to_install/plait-ggml.pc DESTINATION lib/pkgconfig)
install(FILES LICENSE NOTICE DESTINATION share/doc/plait)

# The package `kompute`, which has the version of the API that it provides.
configure_file(${CMAKE_CURRENT_LIST_DIR}/plait-kompute.pc.in to_install/plait-kompute.pc @ONLY)
write_basic_package_version_file(to_install/kompute-config-version.cmake
  VERSION 0.9.0 COMPATIBILITY SameMajorVersion)
install(TARGETS plait-kompute plait_cli EXPORT kompute
  LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
install(EXPORT kompute NAMESPACE kompute:: FILE kompute-targets.cmake DESTINATION lib/cmake/kompute)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/kompute-config.cmake
  ${CMAKE_CURRENT_LIST_DIR}/VulkanCompileShader.cmake
  ${PROJECT_BINARY_DIR}/to_install/kompute-config-version.cmake DESTINATION lib/cmake/kompute)
install(FILES ${PROJECT_BINARY_DIR}/to_install/plait-kompute.pc DESTINATION lib/pkgconfig)
