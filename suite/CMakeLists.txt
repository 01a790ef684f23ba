set(version_file ${CMAKE_CURRENT_BINARY_DIR}/version.cc)
add_custom_target(kernelgate_version BYPRODUCTS ${version_file} COMMENT "Reading the commit"
  COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Drelease=${PROJECT_VERSION}
    -Doutput=${version_file} -P ${PROJECT_SOURCE_DIR}/cmake/version.cmake)
add_library(kernelgate_protocol STATIC protocol/exit_code.cc ${version_file})
add_dependencies(kernelgate_protocol kernelgate_version)
target_link_libraries(kernelgate_protocol PUBLIC kernelgate_bench kernelgate_results)

add_library(kernelgate_suite STATIC
  benchmark_runner.cc crash_report.cc describe.cc in_process.cc main.cc required_targets.cc serve.cc
  test_runner.cc)
# stdc++exp has std::stacktrace.
target_link_libraries(kernelgate_suite PUBLIC kernelgate_checking GTest::gtest PRIVATE stdc++exp)
add_library(kernelgate::suite ALIAS kernelgate_suite)

add_unit_tests(suite_test LIBRARIES kernelgate_protocol SOURCES protocol/exit_code_test.cc)
