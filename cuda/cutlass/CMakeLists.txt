find_package(NvidiaCutlass 4.0 CONFIG QUIET)
if(NOT NvidiaCutlass_FOUND)
  left_out("the CUTLASS variants, which need CUTLASS 4")
  return()
endif()

add_library(cutlass_gemm STATIC gemm.cu)
# Only the architecture-specific target has wgmma, and its code runs on no other GPU.
set_target_properties(cutlass_gemm PROPERTIES CUDA_ARCHITECTURES 90a-real)
target_compile_options(cutlass_gemm PRIVATE --expt-relaxed-constexpr)
# CuTe calls this one function of the driver directly, and a suite must start where there is none.
target_compile_definitions(cutlass_gemm PRIVATE cuDriverGetVersion=kernelgate_driver_version)
target_link_libraries(cutlass_gemm PRIVATE nvidia::cutlass::cutlass
  PUBLIC kernelgate_kernels CUDA::cudart_static)
target_sources(kernelgate-cuda PRIVATE variants.cc)
target_link_libraries(kernelgate-cuda PRIVATE cutlass_gemm)
add_unit_tests(cutlass_test LIBRARIES cutlass_gemm SOURCES gemm_test.cc)
