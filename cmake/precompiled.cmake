# Parsing the standard library and fmt takes most of the time that a file of ours takes to compile.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cc CONTENT "")
function(add_precompiled_headers name)
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/empty.cc)
  target_link_libraries(${name} PRIVATE fmt::fmt Threads::Threads)
  target_precompile_headers(${name} PRIVATE <algorithm> <chrono> <cmath> <filesystem> <fstream> <functional>
    <map> <memory> <optional> <random> <ranges> <regex> <set> <span> <variant> <fmt/format.h> <fmt/ranges.h> ${ARGN})
endfunction()

function(use_precompiled_headers target name)
  target_precompile_headers(${target} REUSE_FROM ${name})
  # A program would get -fPIE, with which g++ refuses them.
  target_compile_options(${target} PRIVATE $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fPIC>)
endfunction()

add_precompiled_headers(kernelgate_common_headers)
if(PROJECT_IS_TOP_LEVEL)
  add_precompiled_headers(kernelgate_test_headers <gmock/gmock.h>)
  target_link_libraries(kernelgate_test_headers PRIVATE GTest::gmock)
  target_compile_options(kernelgate_test_headers PRIVATE -O1)
endif()
