# The CUDA sources again, as ordinary C++ on a stand-in for the runtime.
set_source_files_properties(${cuda_device_sources} ${own_sources} ../faulty_kernels.cu
  PROPERTIES LANGUAGE CXX)
# ASan would clear the whole stack at each switch between fibers.
set_source_files_properties(block.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=address)
add_library(emulated_cuda STATIC block.cc hardware.cc instructions.cc streams.cc tally.cc
  ${cuda_device_sources})
target_include_directories(emulated_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(emulated_cuda PUBLIC -Wno-unknown-pragmas -fno-strict-aliasing)
target_link_libraries(emulated_cuda PUBLIC kernelgate_kernels ${CMAKE_DL_LIBS})

add_library(emulated_variants OBJECT ${own_sources})
target_link_libraries(emulated_variants PUBLIC emulated_cuda)
target_compile_options(emulated_variants PRIVATE -O2)
add_unit_tests(emulated_kernels_test LIBRARIES emulated_variants kernelgate_bench kernelgate_results
  SOURCES device_test.cc kernels_test.cc)

add_library(emulated_nvml SHARED nvml.cc)
set_target_properties(emulated_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
  CXX_VISIBILITY_PRESET default)
kernelgate_add_suite(emulated_suite NO_TESTS)
target_link_libraries(emulated_suite PRIVATE emulated_variants)
kernelgate_add_suite(emulated_faults SOURCES ../faulty_kernels.cu NO_TESTS)
target_link_libraries(emulated_faults PRIVATE emulated_cuda)
kernelgate_add_suite(stand_in_suite SOURCES stand_ins.cc NO_TESTS)
target_link_libraries(stand_in_suite PRIVATE emulated_variants)
target_link_options(stand_in_suite PRIVATE LINKER:--wrap=main)
set_target_properties(emulated_suite emulated_faults stand_in_suite PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_unit_tests(emulated_gate_test LIBRARIES kernelgate_results SOURCES gate_test.cc)
add_dependencies(emulated_gate_test kernelgate emulated_faults emulated_nvml)
target_compile_definitions(emulated_gate_test PRIVATE KG_COMMAND="$<TARGET_FILE:kernelgate>"
  KG_SAMPLE_SUITE="$<TARGET_FILE:emulated_faults>" KG_NVML_FOLDER="$<TARGET_FILE_DIR:emulated_nvml>"
  KG_SANITIZER="${CMAKE_CURRENT_SOURCE_DIR}/compute-sanitizer.sh")

set(rehearse bash ${CMAKE_CURRENT_SOURCE_DIR}/rehearse.sh ${PROJECT_BINARY_DIR})
add_test(NAME Gpu.ShortStepsOfTheScript COMMAND ${rehearse} facts faults)
add_test(NAME Full.GpuScript COMMAND ${rehearse} CONFIGURATIONS full)
set_tests_properties(Full.GpuScript PROPERTIES RUN_SERIAL ON TIMEOUT 3600)
