cmake_minimum_required(VERSION 3.25)
project(kernelgate VERSION 0.1.0 LANGUAGES CXX)

option(KERNELGATE_WERROR "Treat compiler warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${KERNELGATE_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER} CACHE FILEPATH "")
set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "")
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_STANDARD 20)
  enable_language(CUDA)
  # Debian 12's CMake is one patch release too old to know this flag.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(GTest REQUIRED CONFIG)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_path(RAPIDJSON_INCLUDE rapidjson/document.h REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)

# No fused multiply-add unless the code asks for one, so that probes have the same bits everywhere.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-ffp-contract=off>")
add_link_options(LINKER:--as-needed)

# The command and the built-in suites, without the tests.
add_custom_target(programs)

enable_testing()
include(GoogleTest)
include(cmake/suite.cmake)
include(cmake/tests.cmake)

# left_out(TEXT) records something that this machine's packages cannot build, for ./dev to show.
file(WRITE ${PROJECT_BINARY_DIR}/left-out.txt "")
function(left_out text)
  message(STATUS "Left out: ${text}")
  file(APPEND ${PROJECT_BINARY_DIR}/left-out.txt "${text}\n")
endfunction()

foreach(folder kernels accuracy bench results driver cli cpu cuda)
  add_subdirectory(${folder})
endforeach()
