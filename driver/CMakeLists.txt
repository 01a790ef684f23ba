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
  bases.cc bisect.cc calibrate.cc channel.cc checking.cc compare.cc completeness.cc config.cc contest.cc
  execute.cc explain.cc explore.cc failures.cc git.cc hint.cc host.cc known_failures.cc lane.cc
  listing.cc paired.cc plan.cc process.cc progress.cc sanitize.cc sequential.cc serve.cc shape_file.cc
  shard.cc sources.cc timing.cc worker.cc worktree.cc ${CMAKE_CURRENT_BINARY_DIR}/workloads.cc)
target_link_libraries(kernelgate_driver
  PUBLIC kernelgate_bench kernelgate_results PRIVATE tomlplusplus::tomlplusplus)

add_unit_tests(driver_test LIBRARIES kernelgate_driver SOURCES
  config_test.cc sequential_test.cc shape_file_test.cc)
