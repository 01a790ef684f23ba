add_library(kernelgate_accuracy STATIC
  buffer.cc checker.cc diagnosis.cc judge.cc layout.cc npy.cc pattern.cc stage.cc thread_pool.cc
  trial.cc)
target_link_libraries(kernelgate_accuracy PUBLIC kernelgate_kernels Threads::Threads)
