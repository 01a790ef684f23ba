add_library(kernelgate_bench STATIC arena.cc ceilings.cc processor_time.cc slices.cc timing.cc)
target_link_libraries(kernelgate_bench PUBLIC kernelgate_accuracy benchmark::benchmark)

add_benchmark(reference_benchmark SOURCES reference_benchmark.cc
  LIBRARIES kernelgate_kernels benchmark::benchmark_main)
