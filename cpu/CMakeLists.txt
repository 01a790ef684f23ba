# As objects, since the gate's benchmark links them into suites of its own.
add_library(cpu_variants OBJECT eigen_variants.cc)
target_link_libraries(cpu_variants PUBLIC kernelgate_kernels PRIVATE Eigen3::Eigen)
add_built_in_suite(kernelgate-cpu)
target_link_libraries(kernelgate-cpu PRIVATE cpu_variants)

find_package(hwy 1.4 CONFIG QUIET)
if(hwy_FOUND)
  target_sources(cpu_variants PRIVATE simd/micro_kernels.cc simd/attention_variants.cc
    simd/binary_variants.cc simd/blocked_conv.cc simd/dot_variants.cc simd/gelu_table.cc
    simd/movement_variants.cc simd/packed_product.cc simd/pool_variants.cc simd/row_variants.cc
    simd/sliding_conv.cc simd/unary_variants.cc simd/winograd_variants.cc)
  target_link_libraries(cpu_variants PUBLIC hwy::hwy)
  # With this pass, g++ keeps a second copy of each integer sum in the loops.
  set_source_files_properties(simd/micro_kernels.cc
    PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-pre>)
  # Interleaves the long chains of unrolled vectors, which a core's scheduler is too small to overlap.
  set_source_files_properties(simd/attention_variants.cc simd/row_variants.cc simd/unary_variants.cc
    PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fschedule-insns>)
else()
  left_out("the SIMD variants, which need Highway 1.4")
endif()

find_package(dnnl 3.13 CONFIG QUIET)
if(dnnl_FOUND)
  find_package(OpenMP REQUIRED)
  add_built_in_suite(kernelgate-onednn onednn/descriptors.cc onednn/implementations.cc
    onednn/dot_variants.cc onednn/invocation.cc onednn/other_variants.cc)
  target_link_libraries(kernelgate-onednn PRIVATE DNNL::dnnl OpenMP::OpenMP_CXX)
else()
  left_out("the oneDNN peer, which needs oneDNN 3.13")
endif()
