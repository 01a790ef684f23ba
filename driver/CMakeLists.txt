# Planning cases and checking them in workers: all of the driver that a suite links.
add_library(kernelgate_checking STATIC
  plan/benchdnn_options.cc plan/completeness.cc plan/config.cc plan/listing.cc plan/plan.cc
  plan/selection_options.cc plan/shape_file.cc plan/shard.cc plan/sources.cc plan/worker.cc
  check/checking.cc check/declarations.cc check/failures.cc check/hint.cc check/known_failures.cc
  check/records.cc check/schedule.cc check/worker_pool.cc)
target_link_libraries(kernelgate_checking PUBLIC kernelgate_protocol PRIVATE tomlplusplus::tomlplusplus)

# The sanitizer is a program that the driver starts, so this needs no CUDA toolkit.
add_library(kernelgate_driver STATIC ../cuda/sanitizer/sanitize.cc
  run/checkout.cc run/execute.cc run/explain.cc run/explore.cc run/timing.cc bases/accepted_commits.cc
  bases/bases.cc bases/shared_code.cc bases/stale_options.cc bases/submodules.cc bases/worktree.cc
  gate/base_records.cc gate/bisect.cc gate/gate.cc)
target_link_libraries(kernelgate_driver PUBLIC kernelgate_checking)

add_unit_tests(driver_test LIBRARIES kernelgate_driver SOURCES
  check/schedule_test.cc plan/config_test.cc plan/shape_file_test.cc plan/worker_test.cc)
