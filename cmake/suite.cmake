include(GoogleTest)

function(kernelgate_cuda_device_sources result)
  get_property(folder GLOBAL PROPERTY KERNELGATE_CUDA_DEVICE)
  set(sources device.cc guarded_memory.cc kernels.cu nvml.cc transfers.cc)
  list(TRANSFORM sources PREPEND ${folder}/)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# CTest keeps the list that gtest_discover_tests made until the suite is linked again, but the cases
# also depend on kernelgate.toml and on shape files. So the list is removed before CTest looks for it.
function(_kernelgate_list_tests_each_time name)
  get_property(includes DIRECTORY PROPERTY TEST_INCLUDE_FILES)
  list(POP_BACK includes discovery)
  string(REGEX REPLACE "_include\\.cmake$" "" stem "${discovery}")
  set(forget ${CMAKE_CURRENT_BINARY_DIR}/${name}_forget_tests.cmake)
  file(CONFIGURE OUTPUT ${forget} @ONLY CONTENT [[file(REMOVE "@stem@_tests.cmake"
  "@stem@_tests-${CTEST_CONFIGURATION_TYPE}.cmake" "@stem@_${CTEST_CONFIGURATION_TYPE}_tests.cmake")
]])
  set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${includes} ${forget} "${discovery}")
endfunction()

# kernelgate_add_suite(name SOURCES file... [CUDA] [NO_TESTS]) makes a suite: the variants that those
# files register, with the runners, and a CTest test for each default case. Registrations must be among
# the sources, since the linker would drop them from an archive.
function(kernelgate_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "CUDA;NO_TESTS" "" SOURCES)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  set(build "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}")
  set(build_file ${CMAKE_CURRENT_BINARY_DIR}/${name}_build.cc)
  file(CONFIGURE OUTPUT ${build_file} @ONLY CONTENT
    "namespace kg {\nextern __attribute__((visibility(\"default\"))) const char* const kSuiteBuild = R\"kg(@build@)kg\"
#ifndef __OPTIMIZE__
\" unoptimised\"
#endif
;\n}\n")
  add_executable(${name} ${suite_SOURCES} ${build_file})
  target_link_libraries(${name} PRIVATE kernelgate::suite)
  # Where a loop falls in its cache line changes its time, and would move with unrelated code.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-falign-functions=64>)
  if(suite_CUDA)
    if(NOT CMAKE_CUDA_COMPILER_LOADED)
      message(FATAL_ERROR "${name}: a CUDA suite needs CUDA among the project's LANGUAGES")
    endif()
    find_package(CUDAToolkit 12.0 REQUIRED)
    kernelgate_cuda_device_sources(device)
    target_sources(${name} PRIVATE ${device})
    target_link_libraries(${name} PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  endif()
  if(NOT suite_NO_TESTS)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    _kernelgate_list_tests_each_time(${name})
  endif()
endfunction()
