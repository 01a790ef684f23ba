add_library(kernelgate_accuracy STATIC
  apply.cc buffer.cc checker.cc diagnosis.cc example.cc judge.cc layout.cc npy.cc pattern.cc snr.cc
  stage.cc thread_pool.cc tolerance.cc trial.cc)
target_link_libraries(kernelgate_accuracy PUBLIC kernelgate_kernels Threads::Threads)

add_library(kernelgate::check ALIAS kernelgate_accuracy)
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_library(kernelgate_zoo STATIC
  zoo/float_dots.cc zoo/integer_dots.cc zoo/row_kernels.cc zoo/winograd_convs.cc zoo/zoo.cc)
target_link_libraries(kernelgate_zoo PUBLIC kernelgate_accuracy)
add_unit_tests(accuracy_test LIBRARIES kernelgate_zoo kernelgate_results SOURCES
  custom_op_test.cc given_test.cc judge_test.cc kernel_case_test.cc npy_test.cc stage_test.cc
  zoo/drift_test.cc zoo/other_ops_test.cc zoo/zoo_test.cc)

add_benchmark(zoo_score SOURCES zoo/score_main.cc LIBRARIES kernelgate_zoo)
foreach(seed RANGE 1 20)
  add_test(NAME Zoo.Seed${seed} COMMAND zoo_score ${seed} ${seed} CONFIGURATIONS full)
endforeach()
