add_library(kernelgate_bench STATIC timing.cc)
target_link_libraries(kernelgate_bench PUBLIC kernelgate_accuracy benchmark::benchmark)
