add_library(kernelgate_bench STATIC
  arena.cc ceilings.cc private_code.cc processor_time.cc slices.cc timing.cc)
target_link_libraries(kernelgate_bench PUBLIC kernelgate_accuracy benchmark::benchmark)

add_unit_tests(bench_test LIBRARIES kernelgate_bench SOURCES private_code_test.cc)
add_benchmark(reference_benchmark SOURCES reference_benchmark.cc
  LIBRARIES kernelgate_kernels benchmark::benchmark_main)
