add_library(kernelgate_accuracy STATIC
  harness/buffer.cc harness/layout.cc harness/overlap_watch.cc harness/stage.cc harness/thread_pool.cc
  check/checker.cc check/guards.cc check/judge.cc check/run_layer.cc check/snr.cc check/staged_result.cc
  check/test_vector.cc explain/diagnosis.cc
  explain/pattern.cc testing/case_spec.cc testing/tolerance.cc)
target_link_libraries(kernelgate_accuracy PUBLIC kernelgate_kernels)

add_library(kernelgate::check ALIAS kernelgate_accuracy)
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_library(kernelgate_zoo STATIC
  zoo/attention_kernels.cc zoo/custom_ops.cc zoo/declared_algorithms.cc zoo/float_dots.cc
  zoo/integer_dots.cc zoo/narrow_sums.cc zoo/row_kernels.cc zoo/shape_faults.cc
  zoo/threads_and_caches.cc zoo/winograd_convs.cc zoo/zoo.cc)
target_link_libraries(kernelgate_zoo PUBLIC kernelgate_accuracy)
add_unit_tests(accuracy_test LIBRARIES kernelgate_zoo kernelgate_results SOURCES
  harness/stage_test.cc harness/thread_pool_test.cc check/custom_op_test.cc check/judge_test.cc
  check/operands_test.cc check/user_inputs_test.cc
  testing/kernel_case_test.cc zoo/drift_test.cc zoo/other_ops_test.cc
  zoo/zoo_test.cc)
