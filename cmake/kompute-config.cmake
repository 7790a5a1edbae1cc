# The headers are all that is needed of Vulkan.
find_path(KOMPUTE_VULKAN_INCLUDE_DIR vulkan/vulkan.hpp HINTS ENV VULKAN_SDK PATH_SUFFIXES include)
if(NOT KOMPUTE_VULKAN_INCLUDE_DIR)
  set(kompute_FOUND FALSE)
  set(kompute_NOT_FOUND_MESSAGE "vulkan/vulkan.hpp was not found. Debian has it in libvulkan-dev.")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/kompute-targets.cmake")
set_property(TARGET kompute::kompute APPEND PROPERTY
  INTERFACE_INCLUDE_DIRECTORIES "${KOMPUTE_VULKAN_INCLUDE_DIR}")
include("${CMAKE_CURRENT_LIST_DIR}/VulkanCompileShader.cmake")
