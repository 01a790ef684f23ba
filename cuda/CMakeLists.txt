if(NOT CMAKE_CUDA_COMPILER)
  left_out("the CUDA variants, which need nvcc, and in CUDAHOSTCXX a compiler that it accepts")
  return()
endif()

find_package(CUDAToolkit REQUIRED)
kernelgate_cuda_device_sources(cuda_device_sources)
set(own_sources attention.cu dot_variants.cc gemm.cu rows.cu stencil.cc strided.cu tiling.cc
  unary.cu window.cu)
list(TRANSFORM own_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/own/)

add_built_in_suite(kernelgate-cuda ${own_sources} CUDA)
add_subdirectory(cutlass)
add_subdirectory(peers)
add_subdirectory(emulator)

# ci/gpu.sh shows with this that the gate catches faults on the GPU at hand.
kernelgate_add_suite(cuda-faults SOURCES faulty_kernels.cu CUDA NO_TESTS)
install(TARGETS cuda-faults COMPONENT faults EXCLUDE_FROM_ALL)
set_target_properties(cuda-faults PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
