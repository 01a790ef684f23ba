# A worker's side. pairing/ starts workers, so it is part of the driver's library.
add_library(kernelgate_bench STATIC
  measure/arena.cc measure/ceilings.cc measure/memoization.cc measure/private_code.cc measure/processor_time.cc measure/slices.cc
  measure/timing.cc)
target_link_libraries(kernelgate_bench PUBLIC kernelgate_accuracy benchmark::benchmark)
target_sources(kernelgate_driver PRIVATE
  pairing/calibrate.cc pairing/compare.cc pairing/interleaved_timer.cc pairing/paired.cc
  pairing/sequential.cc)

add_unit_tests(bench_test LIBRARIES kernelgate_driver SOURCES
  measure/memoization_test.cc measure/private_code_test.cc measure/timing_test.cc pairing/sequential_test.cc)
