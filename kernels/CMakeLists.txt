add_library(kernelgate_kernels STATIC
  arithmetic.cc calibration.cc custom_op.cc descriptor.cc format.cc given.cc hash.cc host_device.cc
  op.cc real_problem.cc record.cc registry.cc sweep.cc target.cc
  dot/eigen_product.cc dot/epilogue.cc dot/float_probes.cc dot/integer_probes.cc dot/limit.cc
  dot/lowering.cc dot/problem.cc dot/quantize.cc dot/reference.cc
  ops/attention.cc ops/binary.cc ops/movement.cc ops/pool.cc ops/unary.cc
  ops/conv.cc ops/conv_edges.cc ops/conv_lowering.cc ops/conv_text.cc ops/matmul.cc
  ops/row_ops.cc ops/winograd.cc rows/limit.cc rows/probes.cc)
# -iquote, because cuda/ on the include path would shadow NVIDIA's <cuda/...>.
target_compile_options(kernelgate_kernels
  PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:-iquote${PROJECT_SOURCE_DIR}>"
         "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-iquote${PROJECT_SOURCE_DIR}>"
  PRIVATE -fno-math-errno)
target_compile_features(kernelgate_kernels PUBLIC cxx_std_20)
target_include_directories(kernelgate_kernels SYSTEM PRIVATE ${XXHASH_INCLUDE})
target_link_libraries(kernelgate_kernels PUBLIC fmt::fmt PRIVATE Eigen3::Eigen)

function(add_eigen_product isa)
  add_library(eigen_product_${isa} OBJECT dot/eigen_product_isa.cc)
  target_compile_definitions(eigen_product_${isa} PRIVATE
    KG_EIGEN_PRODUCT=eigen_product_${isa} Eigen=Eigen_${isa} EIGEN_NO_IO EIGEN_NO_DEBUG)
  # Optimised and plain in every build, so that the standard library's functions are inlined.
  target_compile_options(eigen_product_${isa} PRIVATE -iquote${PROJECT_SOURCE_DIR} -O2
    -fno-sanitize=all -U_GLIBCXX_ASSERTIONS ${ARGN})
  target_link_libraries(eigen_product_${isa} PRIVATE Eigen3::Eigen)
  target_sources(kernelgate_kernels PRIVATE $<TARGET_OBJECTS:eigen_product_${isa}>)
endfunction()

add_eigen_product(base)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_eigen_product(avx2 -march=x86-64-v3)
  # g++ 12 wrongly finds uninitialised values in its own AVX-512 headers.
  add_eigen_product(avx512 -march=x86-64-v4 $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND PROJECT_IS_TOP_LEVEL)
  add_test(NAME Reference.WideObjectsShareNoFunction COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
    "-DOBJECTS=$<TARGET_OBJECTS:eigen_product_avx2>;$<TARGET_OBJECTS:eigen_product_avx512>"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/dot/isolation_test.cmake)
endif()

add_unit_tests(kernels_test LIBRARIES kernelgate_kernels SOURCES
  format_test.cc registry_test.cc dot/reference_test.cc ops/descriptors_test.cc rows/limit_test.cc)
