add_library(kernelgate_base STATIC
  cgroup.cc channel.cc file.cc git.cc hash.cc host.cc json.cc memory_file.cc nearest.cc options.cc
  process.cc progress.cc statistics.cc table.cc text.cc)
target_include_directories(kernelgate_base PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(kernelgate_base SYSTEM PRIVATE ${RAPIDJSON_INCLUDE} ${XXHASH_INCLUDE})
target_compile_features(kernelgate_base PUBLIC cxx_std_20)
target_link_libraries(kernelgate_base PUBLIC fmt::fmt Threads::Threads PRIVATE CLI11::CLI11 Eigen3::Eigen)

add_unit_tests(base_test LIBRARIES kernelgate_kernels SOURCES
  cgroup_test.cc statistics_test.cc)
