cmake_minimum_required(VERSION 4.4)
project(kernelgate VERSION 0.1.0 LANGUAGES CXX)

option(KERNELGATE_WERROR "Treat compiler warnings as errors" OFF)
option(KERNELGATE_UNITY "Compile some libraries as one unit each" ON)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Building kernelgate needs GCC 16, and ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_VERSION}. An installed kernelgate works with older ones: see docs/own-kernels.md.")
endif()

# The public headers, and those that .cu files include, stay C++20: nvcc has nothing newer.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${KERNELGATE_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set_property(GLOBAL PROPERTY KERNELGATE_CUDA_DEVICE ${PROJECT_SOURCE_DIR}/cuda/device)
# The public headers make their own declarations visible.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/top_level.cmake)
else()
  # The references need strict arithmetic on any CPU, and are too slow unoptimised.
  set(CMAKE_CXX_FLAGS "")
  if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O2 -DNDEBUG)
  endif()
  add_compile_options(-fno-fast-math)
endif()

find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
if(NOT TARGET GTest::gtest)
  find_package(GTest REQUIRED CONFIG)
endif()
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_path(RAPIDJSON_INCLUDE rapidjson/document.h REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)

# No fused multiply-add unless the code asks for one, so that probes have the same bits everywhere.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-ffp-contract=off>")
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
# As in every suite, for the parts of the library that kernels call.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-falign-functions=64>)
# For our own targets only. -iquote, because cuda/ on the include path would shadow NVIDIA's <cuda/...>.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-iquote${PROJECT_SOURCE_DIR}>
  $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-iquote${PROJECT_SOURCE_DIR}>)
add_link_options(LINKER:--as-needed)

include(cmake/precompiled.cmake)
include(cmake/suite.cmake)
include(cmake/tests.cmake)
foreach(folder base kernels accuracy results driver bench workloads suite history models cli)
  add_subdirectory(${folder})
endforeach()

foreach(target kernelgate kernelgate_accuracy kernelgate_base kernelgate_bench kernelgate_checking
    kernelgate_driver kernelgate_history kernelgate_model_commands kernelgate_models kernelgate_results kernelgate_suite)
  if(TARGET ${target})
    use_precompiled_headers(${target} kernelgate_common_headers)
  endif()
endforeach()

# As one unit each, these compile in half the time, since their files instantiate the same templates.
if(KERNELGATE_UNITY)
  foreach(target kernelgate kernelgate_bench kernelgate_checking kernelgate_driver kernelgate_history
      kernelgate_model_commands kernelgate_models kernelgate_results kernelgate_suite
      accuracy_test command_test driver_test history_test results_test)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    endif()
  endforeach()
endif()

# Inside another project there are no variants, tests or install rules of ours.
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(cpu)
  add_subdirectory(cuda)
  add_subdirectory(tools)
  include(cmake/install.cmake)
endif()
