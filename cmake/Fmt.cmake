# Defines plait_fmt. Debian has fmt only as a shared library, which users would have to install, and
# in its header-only form every file spends seconds on compiling it again.
find_package(fmt REQUIRED)
add_library(plait_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/../src/base/fmt_library.cpp)
target_include_directories(plait_fmt SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
set_target_properties(plait_fmt PROPERTIES CXX_VISIBILITY_PRESET hidden)
