# What only kernelgate's own build needs, and a project that fetches it does not.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
enable_testing()

# CMake would otherwise pad the search path with empty entries, which mean the working folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/kernelgate;$ORIGIN/../lib/kernelgate/bundled")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "")
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_STANDARD 20)
  enable_language(CUDA)
  # nvcc's host compiler may be an older one, whose C++ library must not be linked in place of ours.
  list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES INCLUDE REGEX "/targets/")
endif()

# The command and the built-in suites, without the tests.
add_custom_target(programs)
add_dependencies(programs kernelgate)
# One test gates them all, since a test for each case would work out every reference many times.
add_test(NAME Gate.BuiltInSuites WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND ${PROJECT_SOURCE_DIR}/cmake/gate.sh --no-timing --out ${PROJECT_BINARY_DIR}/last-run.json)
# oneDNN is held to the one instruction set on which its faults on the whole sweep have been reviewed.
set_tests_properties(Gate.BuiltInSuites PROPERTIES RUN_SERIAL ON
  ENVIRONMENT "KERNELGATE_BUILD=${PROJECT_BINARY_DIR};ONEDNN_MAX_CPU_ISA=AVX2")
function(add_built_in_suite name)
  kernelgate_add_suite(${name} NO_TESTS SOURCES ${ARGN})
  add_dependencies(programs ${name})
endfunction()

# left_out(TEXT) records something that this machine's packages cannot build, for ./dev to show.
file(WRITE ${PROJECT_BINARY_DIR}/left-out.txt "")
function(left_out text)
  message(STATUS "Left out: ${text}")
  file(APPEND ${PROJECT_BINARY_DIR}/left-out.txt "${text}\n")
endfunction()
