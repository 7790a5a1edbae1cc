cmake_policy(VERSION 3.20)

# vulkan_compile_shader(INFILE my_shader.comp OUTFILE my_shader.hpp NAMESPACE shader)
#
# Adds a rule that compiles a GLSL compute shader of the current source folder to a header in the
# current binary folder. The header defines a std::array<uint32_t, N> named MY_SHADER_COMP_SPV.
# RELATIVE_PATH, which tells Kompute's own function where its scripts are, is accepted and ignored.
function(vulkan_compile_shader)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "INFILE;OUTFILE;NAMESPACE;RELATIVE_PATH" "")
  if(NOT arg_INFILE OR NOT arg_OUTFILE)
    message(FATAL_ERROR "vulkan_compile_shader needs INFILE and OUTFILE.")
  endif()
  get_filename_component(source "${arg_INFILE}" ABSOLUTE)
  get_filename_component(header "${arg_OUTFILE}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  get_filename_component(folder "${header}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  if(arg_NAMESPACE)
    set(arg_NAMESPACE --namespace "${arg_NAMESPACE}")
  endif()
  add_custom_command(OUTPUT "${header}"
    COMMAND kompute::plait compile "${source}" --emit header ${arg_NAMESPACE} -o "${header}"
    DEPENDS "${source}" kompute::plait
    COMMENT "Compiling the shader ${arg_INFILE}"
    VERBATIM)
  cmake_language(EVAL CODE
    "cmake_language(DEFER CALL _kompute_offer_header [==[${arg_OUTFILE}]==] [==[${header}]==])")
endfunction()

# Kompute's master branch writes the header into the source folder, so its users list it by its
# relative name and include it from there. Such targets are given the binary folder instead.
function(_kompute_offer_header name header)
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    if(NOT name IN_LIST sources)
      continue()
    endif()
    list(REMOVE_ITEM sources "${name}")
    set_property(TARGET ${target} PROPERTY SOURCES ${sources} "${header}")
    foreach(property INCLUDE_DIRECTORIES INTERFACE_INCLUDE_DIRECTORIES)
      get_property(folders TARGET ${target} PROPERTY ${property})
      set_property(TARGET ${target} PROPERTY ${property}
        "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>" ${folders})
    endforeach()
  endforeach()
endfunction()
