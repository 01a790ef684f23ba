add_library(kernelgate_accuracy STATIC
  buffer.cc checker.cc diagnosis.cc judge.cc layout.cc npy.cc pattern.cc stage.cc thread_pool.cc
  trial.cc)
target_link_libraries(kernelgate_accuracy PUBLIC kernelgate_kernels Threads::Threads)

add_library(kernelgate_zoo STATIC
  zoo/float_dots.cc zoo/integer_dots.cc zoo/row_kernels.cc zoo/winograd_convs.cc zoo/zoo.cc)
target_link_libraries(kernelgate_zoo PUBLIC kernelgate_accuracy)
add_unit_tests(accuracy_test LIBRARIES kernelgate_zoo kernelgate_results SOURCES
  judge_test.cc stage_test.cc zoo/drift_test.cc zoo/zoo_test.cc)

add_executable(zoo_score zoo/score_main.cc)
set_target_properties(zoo_score PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(zoo_score PRIVATE kernelgate_zoo)
foreach(seed RANGE 1 20)
  add_test(NAME Zoo.Seed${seed} COMMAND zoo_score ${seed} ${seed} CONFIGURATIONS full)
endforeach()
