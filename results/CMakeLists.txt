add_library(kernelgate_results STATIC
  accept.cc accuracy_diff.cc baseline.cc comparison.cc diff.cc drift.cc exports.cc file.cc findings.cc
  google_benchmark.cc json.cc merge.cc nearest.cc renames.cc report.cc run_file.cc scope.cc
  statistics.cc stored_time.cc summary.cc table.cc time_diff.cc)
target_include_directories(kernelgate_results SYSTEM PRIVATE ${RAPIDJSON_INCLUDE})
target_link_libraries(kernelgate_results PUBLIC kernelgate_kernels PRIVATE Eigen3::Eigen)

add_unit_tests(results_test LIBRARIES kernelgate_results SOURCES
  comparison_test.cc diff_test.cc exports_test.cc
  google_benchmark_test.cc renames_test.cc run_file_test.cc statistics_test.cc)
if(TARGET results_test)
  target_compile_definitions(results_test PRIVATE KG_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
endif()
