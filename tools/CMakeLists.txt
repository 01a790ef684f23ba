# Benchmarks of kernelgate itself. The suites here are the built-in CPU kernels, linked again.
function(add_scored_suite name)
  kernelgate_add_suite(${name} NO_TESTS SOURCES ${ARGN})
  target_link_libraries(${name} PRIVATE cpu_variants)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(gate_benchmark ${name})
endfunction()

add_benchmark(gate_benchmark SOURCES gate_benchmark.cc LIBRARIES kernelgate_driver CLI11::CLI11)
add_dependencies(gate_benchmark programs)
add_library(slowed_variants OBJECT slowed_variants.cc)
target_link_libraries(slowed_variants PRIVATE kernelgate_kernels)
add_scored_suite(slowed_suite)
target_link_libraries(slowed_suite PRIVATE slowed_variants)

# Unrelated code of these sizes, as a commit elsewhere would add, in the section that is linked first.
foreach(bytes 48 1072 5536 20432)
  file(CONFIGURE OUTPUT padding_${bytes}.cc CONTENT
    "asm(\".pushsection .text.unlikely\\n.skip ${bytes}\\n.popsection\");\n")
  add_scored_suite(layout_${bytes} ${CMAKE_CURRENT_BINARY_DIR}/padding_${bytes}.cc)
endforeach()

add_benchmark(zoo_score SOURCES zoo_score.cc LIBRARIES kernelgate_zoo)
foreach(seed RANGE 1 20)
  add_test(NAME Zoo.Seed${seed} COMMAND zoo_score ${seed} ${seed} --gate-only CONFIGURATIONS full)
endforeach()

add_benchmark(reference_benchmark SOURCES reference_benchmark.cc
  LIBRARIES kernelgate_kernels benchmark::benchmark_main)

add_benchmark(history_benchmark SOURCES history_benchmark.cc LIBRARIES kernelgate_history)
add_dependencies(history_benchmark kernelgate)

# `./dev fuzz` builds it with clang and the sanitizers. Here it is only compiled, so that it keeps up.
if(TARGET kernelgate_models)
  add_library(fuzz_readers OBJECT fuzz.cc)
  target_link_libraries(fuzz_readers PUBLIC kernelgate_models kernelgate_driver)
  add_executable(fuzzer EXCLUDE_FROM_ALL)
  target_link_libraries(fuzzer PRIVATE fuzz_readers)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
