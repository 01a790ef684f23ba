add_built_in_suite(kernelgate-cpu eigen_variants.cc)
target_link_libraries(kernelgate-cpu PRIVATE Eigen3::Eigen)

find_package(hwy 1.4 CONFIG QUIET)
if(hwy_FOUND)
  target_sources(kernelgate-cpu PRIVATE simd/dot_variants.cc simd/micro_kernels.cc
    simd/packed_product.cc simd/row_variants.cc)
  target_link_libraries(kernelgate-cpu PRIVATE hwy::hwy)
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
