# In the order of the help.
set(commands init build list run accept gate diff compare explain calibrate merge publish changes
  dashboard bisect)
list(TRANSFORM commands REPLACE ".+" "commands/\\0.cc")
add_executable(kernelgate
  ${commands} arguments.cc history_options.cc main.cc npz.cc output.cc output_files.cc)
target_link_libraries(kernelgate PRIVATE kernelgate_history)
# Always compiled, so that it keeps up.
add_library(no_model_commands OBJECT commands/no_model.cc)
target_link_libraries(no_model_commands PRIVATE kernelgate_driver)
if(TARGET kernelgate_model_commands)
  target_sources(kernelgate PRIVATE
    commands/model_tests.cc commands/model_compare.cc commands/model_plan.cc model_support.cc)
  target_link_libraries(kernelgate PRIVATE kernelgate_model_commands)
else()
  target_link_libraries(kernelgate PRIVATE no_model_commands)
endif()
# Only the command links it, since it brings a zlib that could stand in for a suite's own.
add_library(no_zip OBJECT no_zip.cc)
target_link_libraries(no_zip PRIVATE kernelgate_driver)
find_path(ZIP_INCLUDE zip.h)
find_library(ZIP_LIBRARY zip)
if(ZIP_INCLUDE AND ZIP_LIBRARY)
  target_sources(kernelgate PRIVATE zip.cc)
  target_include_directories(kernelgate SYSTEM PRIVATE ${ZIP_INCLUDE})
  target_link_libraries(kernelgate PRIVATE ${ZIP_LIBRARY})
else()
  target_link_libraries(kernelgate PRIVATE no_zip)
endif()
add_executable(kernelgate::command ALIAS kernelgate)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

kernelgate_add_suite(sample_suite SOURCES tests/sample_suite.cc NO_TESTS)
set_target_properties(sample_suite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_executable(extended_command tests/hello_command.cc $<TARGET_OBJECTS:kernelgate>)
get_target_property(libraries kernelgate LINK_LIBRARIES)
target_link_libraries(extended_command PRIVATE ${libraries})
set_target_properties(extended_command PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME Command.ANewOneIsOneFile COMMAND extended_command hello --name you)
set_tests_properties(Command.ANewOneIsOneFile PROPERTIES PASS_REGULAR_EXPRESSION "^Hello, you")

add_unit_tests(command_test LIBRARIES kernelgate_driver SOURCES
  tests/checkout_test.cc tests/command_test.cc tests/coverage_test.cc tests/diagnosis_test.cc
  tests/files_test.cc tests/interruption_test.cc tests/pipeline_test.cc tests/timing_test.cc)
if(TARGET kernelgate_model_commands)
  target_sources(command_test PRIVATE tests/model_test.cc)
  file(GLOB onnx_tests ${ONNX_DIR}/../../python3.*/site-packages/onnx/backend/test/data)
  list(POP_BACK onnx_tests onnx_tests)
  target_compile_definitions(command_test PRIVATE KG_ONNX_TESTS="${onnx_tests}")
endif()
add_dependencies(command_test programs sample_suite)
target_compile_definitions(command_test PRIVATE KG_CMAKE="${CMAKE_COMMAND}"
  KG_COMMAND="$<TARGET_FILE:kernelgate>" KG_SAMPLE_SUITE="$<TARGET_FILE:sample_suite>")

add_test(NAME Gate.ABuiltInSuiteIsAGoogleTestProgram COMMAND kernelgate-cpu --workload smoke --op softmax)

function(add_full_run name)
  add_test(NAME Full.${name} COMMAND kernelgate run --no-build --no-timing ${ARGN} CONFIGURATIONS full
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Full.${name} PROPERTIES RUN_SERIAL ON TIMEOUT 3600)
endfunction()
foreach(seed RANGE 1 3)
  add_full_run(Seed${seed} --seed ${seed} --workload edges --suite $<TARGET_FILE:kernelgate-cpu>)
endforeach()
add_full_run(Networks --workload resnet50 --workload mobilenet --workload unet --workload bert)
add_full_run(Huge --workload huge --variant "^(f32|int8)_(avx2|neon|eigen)$")

add_test(NAME Full.Slurm CONFIGURATIONS full
  COMMAND bash ${PROJECT_SOURCE_DIR}/ci/slurm/slurm_test.sh $<TARGET_FILE_DIR:kernelgate>)
set_tests_properties(Full.Slurm PROPERTIES RUN_SERIAL ON TIMEOUT 600 SKIP_RETURN_CODE 77)
