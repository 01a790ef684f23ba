file(GLOB files CONFIGURE_DEPENDS workloads/*/*.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
set(entries "")
foreach(file ${files})
  string(REGEX MATCH "([^/]+)/([^/]+)\\.txt$" name ${file})
  file(READ ${file} text)
  string(APPEND entries "{\"${CMAKE_MATCH_1}\", \"${CMAKE_MATCH_2}\", R\"kg(${text})kg\"},\n")
endforeach()
configure_file(workloads.cc.in workloads.cc @ONLY)

add_library(kernelgate_driver STATIC
  accepted_commits.cc base_records.cc bases.cc benchdnn_options.cc bisect.cc calibrate.cc cgroup.cc
  channel.cc checking.cc checkout.cc compare.cc completeness.cc config.cc contest.cc execute.cc
  explain.cc explore.cc failures.cc gate.cc git.cc hint.cc host.cc known_failures.cc lane.cc listing.cc
  memory_file.cc paired.cc plan.cc process.cc progress.cc sanitize.cc sequential.cc serve.cc shape_file.cc shard.cc
  shared_code.cc sources.cc stale_options.cc submodules.cc timing.cc worker.cc worktree.cc
  ${CMAKE_CURRENT_BINARY_DIR}/workloads.cc)
target_link_libraries(kernelgate_driver
  PUBLIC kernelgate_bench kernelgate_results PRIVATE tomlplusplus::tomlplusplus)

add_unit_tests(driver_test LIBRARIES kernelgate_driver SOURCES
  cgroup_test.cc config_test.cc sequential_test.cc shape_file_test.cc)
