cmake_minimum_required(VERSION 4.4)
set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "")
project(cuda_kernel LANGUAGES CXX CUDA)

# The kernel is a library like any other, which knows nothing of kernelgate.
add_library(matmul STATIC matmul.cu)

enable_testing()
find_package(kernelgate REQUIRED)
kernelgate_add_suite(cuda_suite CUDA SOURCES register.cc)
target_link_libraries(cuda_suite PRIVATE matmul)
