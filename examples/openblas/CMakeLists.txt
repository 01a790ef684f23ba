cmake_minimum_required(VERSION 4.4)
project(openblas LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# From Debian's libopenblas-dev.
find_package(OpenBLAS REQUIRED CONFIG)

enable_testing()
find_package(kernelgate REQUIRED)
kernelgate_add_suite(openblas_suite SOURCES matmul.cc)
target_include_directories(openblas_suite SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
target_link_libraries(openblas_suite PRIVATE ${OpenBLAS_LIBRARIES})
