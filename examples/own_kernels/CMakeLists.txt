cmake_minimum_required(VERSION 4.4)
project(own_kernels LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

enable_testing()
find_package(kernelgate REQUIRED)
kernelgate_add_suite(own_suite SOURCES kernels.cc register.cc)
