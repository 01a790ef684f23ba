add_library(kernelgate_results STATIC
  baseline.cc diff.cc drift.cc file.cc json.cc nearest.cc
  report.cc run_file.cc scope.cc summary.cc table.cc)
target_include_directories(kernelgate_results SYSTEM PRIVATE ${RAPIDJSON_INCLUDE})
target_link_libraries(kernelgate_results PUBLIC kernelgate_kernels)

add_unit_tests(results_test LIBRARIES kernelgate_results SOURCES diff_test.cc run_file_test.cc)
