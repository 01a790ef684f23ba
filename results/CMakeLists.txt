add_library(kernelgate_results STATIC
  format/baseline.cc format/google_benchmark.cc format/record.cc format/run_file.cc gate/accept.cc
  gate/accuracy_diff.cc gate/diff.cc gate/drift.cc gate/merge.cc gate/renames.cc gate/scope.cc
  gate/stored_time.cc gate/time_diff.cc report/comparison.cc report/exports.cc report/findings.cc
  report/page/page.cc report/report.cc report/summary.cc)
include(report/page/page.cmake)
target_link_libraries(kernelgate_results PUBLIC kernelgate_kernels)

add_unit_tests(results_test LIBRARIES kernelgate_results SOURCES
  format/google_benchmark_test.cc format/run_file_test.cc gate/diff_test.cc gate/renames_test.cc
  report/comparison_test.cc report/exports_test.cc)
if(TARGET results_test)
  target_compile_definitions(results_test PRIVATE KG_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
endif()
