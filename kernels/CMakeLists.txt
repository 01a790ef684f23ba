add_library(kernelgate_kernels STATIC
  core/arithmetic.cc core/broadcast.cc core/calibration.cc core/descriptor.cc core/encoding.cc
  core/error_stats.cc core/failure.cc core/in_place.cc core/padded_rows.cc core/stored_inputs.cc
  core/format.cc core/host_device.cc core/npy.cc core/op.cc core/real_problem.cc core/reference_device.cc
  core/registry.cc core/target.cc core/user_inputs.cc core/variant_name.cc probes/magnitudes.cc probes/mask.cc
  sweep/edge_sweep.cc sweep/levels.cc sweep/long_axes.cc sweep/size_rules.cc sweep/size_search.cc
  dot/eigen_product.cc dot/epilogue.cc dot/float_probes.cc dot/integer_probes.cc dot/limit.cc
  dot/lowering.cc dot/problem.cc dot/quantize.cc dot/reference.cc rows/limit.cc rows/probes.cc
  ops/add_rms_norm.cc ops/attention.cc ops/binary.cc ops/gather.cc
  ops/custom/attributes.cc ops/custom/edges.cc ops/custom/limit.cc ops/custom/probes.cc ops/custom/problem.cc
  ops/matmul.cc ops/movement.cc ops/pool.cc ops/row_ops.cc
  ops/unary.cc ops/conv/edges.cc ops/conv/lowering.cc ops/conv/problem.cc ops/conv/text.cc
  ops/conv/window_sizes.cc ops/conv/winograd.cc)
target_compile_options(kernelgate_kernels PRIVATE -fno-math-errno)
target_link_libraries(kernelgate_kernels PUBLIC kernelgate_base PRIVATE Eigen3::Eigen)

function(add_eigen_product isa)
  add_library(eigen_product_${isa} OBJECT dot/eigen_product_isa.cc)
  target_compile_definitions(eigen_product_${isa} PRIVATE
    KG_EIGEN_PRODUCT=eigen_product_${isa} Eigen=Eigen_${isa} EIGEN_NO_IO EIGEN_NO_DEBUG)
  # Optimised and plain in every build, so that the standard library's functions are inlined.
  target_compile_options(eigen_product_${isa} PRIVATE -I${PROJECT_SOURCE_DIR}/include -O2
    -fno-sanitize=all -U_GLIBCXX_ASSERTIONS ${ARGN})
  target_link_libraries(eigen_product_${isa} PRIVATE Eigen3::Eigen)
  target_sources(kernelgate_kernels PRIVATE $<TARGET_OBJECTS:eigen_product_${isa}>)
endfunction()

add_eigen_product(base)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_eigen_product(avx2 -march=x86-64-v3)
  add_eigen_product(avx512 -march=x86-64-v4)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND PROJECT_IS_TOP_LEVEL)
  add_test(NAME Reference.WideObjectsShareNoFunction COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
    "-DOBJECTS=$<TARGET_OBJECTS:eigen_product_avx2>;$<TARGET_OBJECTS:eigen_product_avx512>"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/dot/isolation_test.cmake)
endif()

add_unit_tests(kernels_test LIBRARIES kernelgate_kernels SOURCES
  core/format_test.cc core/npy_test.cc core/registry_test.cc dot/reference_test.cc rows/limit_test.cc
  ops/descriptors_test.cc sweep/edge_sweep_test.cc)
