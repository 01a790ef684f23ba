cmake_minimum_required(VERSION 4.4)
project(xnnpack LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# From Debian's libxnnpack-dev, whose header also needs libpthreadpool-dev.
find_library(XNNPACK_LIBRARY XNNPACK REQUIRED)

enable_testing()
find_package(kernelgate REQUIRED)
kernelgate_add_suite(xnnpack_suite SOURCES
  binary.cc convolution.cc fully_connected.cc operator.cc pooling.cc unary.cc)
target_link_libraries(xnnpack_suite PRIVATE ${XNNPACK_LIBRARY})
