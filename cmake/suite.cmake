# kernelgate_add_suite(name SOURCES file...) makes a suite: the variants that those files register,
# with the runners. Objects are linked directly, since an archive would drop their registrations.
function(kernelgate_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "" "" SOURCES)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  set(build "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}")
  set(build_file ${CMAKE_CURRENT_BINARY_DIR}/${name}_build.cc)
  file(CONFIGURE OUTPUT ${build_file} @ONLY CONTENT
    "namespace kg {\nextern const char* const kSuiteBuild = R\"kg(@build@)kg\";\n}\n")
  add_executable(${name} ${suite_SOURCES} ${build_file})
  target_link_libraries(${name} PRIVATE kernelgate_suite_main)
endfunction()
