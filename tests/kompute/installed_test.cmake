# Installs Plait, moves the tree, and builds and runs an example against its package `kompute`.
macro(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endmacro()

set(ENV{PLAIT_CACHE} 0)
set(prefix "${SCRATCH}/moved tree")
file(REMOVE_RECURSE ${SCRATCH})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${SCRATCH}/installed)
file(RENAME ${SCRATCH}/installed ${prefix})
run(${CMAKE_COMMAND} -S ${EXAMPLES} -B ${SCRATCH}/build -G ${GENERATOR}
  -D CMAKE_CXX_COMPILER=${COMPILER} -D CMAKE_PREFIX_PATH=${prefix})
run(${CMAKE_COMMAND} --build ${SCRATCH}/build --target example_matrix_product)
run(${SCRATCH}/build/example_matrix_product)
file(REMOVE_RECURSE ${SCRATCH})
