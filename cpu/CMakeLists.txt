# As objects, since the gate's benchmark links them into suites of its own.
add_library(cpu_variants OBJECT eigen_variants.cc)
target_link_libraries(cpu_variants PUBLIC kernelgate_kernels PRIVATE Eigen3::Eigen)
add_built_in_suite(kernelgate-cpu)
target_link_libraries(kernelgate-cpu PRIVATE cpu_variants)

find_package(hwy 1.4 CONFIG QUIET)
if(hwy_FOUND)
  target_sources(cpu_variants PRIVATE simd/dot_variants.cc simd/micro_kernels.cc
    simd/packed_product.cc simd/row_variants.cc)
  target_link_libraries(cpu_variants PUBLIC hwy::hwy)
else()
  left_out("the SIMD variants, which need Highway 1.4")
endif()

find_package(dnnl 3.13 CONFIG QUIET)
if(dnnl_FOUND)
  find_package(OpenMP REQUIRED)
  add_built_in_suite(kernelgate-onednn onednn/descriptors.cc onednn/implementations.cc
    onednn/variants.cc)
  target_link_libraries(kernelgate-onednn PRIVATE DNNL::dnnl OpenMP::OpenMP_CXX)
else()
  left_out("the oneDNN peer, which needs oneDNN 3.13")
endif()
