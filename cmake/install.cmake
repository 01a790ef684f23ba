# A relocatable prefix: the programs, the library that users' suites link, its headers, and copies
# of the shared libraries that came from CMAKE_PREFIX_PATH and not from the system.

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cc CONTENT "")
add_library(kernelgate_shared SHARED ${PROJECT_BINARY_DIR}/empty.cc)
set(parts suite_main arguments driver results bench accuracy kernels)
# By hand, since CMake 3.25 refuses WHOLE_ARCHIVE for archives that depend on each other.
list(TRANSFORM parts REPLACE ".+" "$<TARGET_FILE:kernelgate_\\0>")
target_link_options(kernelgate_shared PRIVATE -Wl,--whole-archive ${parts} -Wl,--no-whole-archive)
target_link_libraries(kernelgate_shared PRIVATE kernelgate_suite_main)
set_target_properties(kernelgate_shared PROPERTIES OUTPUT_NAME kernelgate INSTALL_RPATH "$ORIGIN")

get_target_property(programs programs MANUALLY_ADDED_DEPENDENCIES)
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/kernelgate")
if(TARGET kernelgate-cuda)
  set_target_properties(kernelgate-cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS ${programs} kernelgate_shared RUNTIME_DEPENDENCY_SET needed
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib/kernelgate)

list(TRANSFORM CMAKE_PREFIX_PATH REPLACE "([][+.*()^$?|])" "\\\\\\1" OUTPUT_VARIABLE ours)
list(TRANSFORM ours PREPEND "^")
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib OUTPUT_VARIABLE folders)
install(RUNTIME_DEPENDENCY_SET needed DESTINATION lib/kernelgate DIRECTORIES ${folders}
  PRE_EXCLUDE_REGEXES "^libcu" "^libnv" "^lib(c|m|dl|rt|pthread)\\.so" "^ld-linux"
  POST_INCLUDE_REGEXES ${ours} POST_EXCLUDE_REGEXES ".*")

install(DIRECTORY kernels DESTINATION include/kernelgate FILES_MATCHING PATTERN "*.h")
install(FILES cmake/kernelgateConfig.cmake cmake/suite.cmake DESTINATION lib/cmake/kernelgate)

add_test(NAME Package.GatesOwnKernelsOutsideTheTree
  COMMAND bash ${PROJECT_SOURCE_DIR}/examples/package_test.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
