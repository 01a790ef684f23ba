# A relocatable prefix: the programs, the libraries that users link, their headers, and copies of
# the shared libraries that they need, apart from the C library and NVIDIA's.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cc CONTENT "")
function(add_installed_library target name)
  add_library(${target} SHARED ${PROJECT_BINARY_DIR}/empty.cc)
  # By hand, since CMake 3.25 refuses WHOLE_ARCHIVE for archives that depend on each other.
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:kernelgate_\\0>")
  target_link_options(${target} PRIVATE -Wl,--whole-archive ${ARGN} -Wl,--no-whole-archive)
  # Its inline functions stay its own, and not the copies that a user compiled with -ffast-math.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
endfunction()

# Apart, so that tests with their own GoogleTest and `main` can link the checker alone.
add_installed_library(kernelgate_check_shared kernelgate_check accuracy kernels)
target_link_libraries(kernelgate_check_shared PRIVATE kernelgate_accuracy)
add_installed_library(kernelgate_shared kernelgate suite_main arguments driver results bench)
target_link_libraries(kernelgate_shared PRIVATE kernelgate_check_shared kernelgate_suite_main)

set(libraries kernelgate_shared kernelgate_check_shared)
if(TARGET kernelgate_models)
  add_installed_library(kernelgate_model_shared kernelgate_model models)
  target_link_libraries(kernelgate_model_shared PRIVATE kernelgate_check_shared kernelgate_models)
  list(APPEND libraries kernelgate_model_shared)
endif()
add_custom_target(installed)
add_dependencies(installed programs ${libraries})

get_target_property(programs programs MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS ${programs} ${libraries}
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib/kernelgate)
set(cuda_folder "")
if(TARGET kernelgate-cuda)
  get_target_property(cuda_folder kernelgate-cuda-peers KERNELGATE_CUDA_FOLDER)
endif()
install(CODE "set(programs \"${programs}\")
  set(cuda_folder [[${cuda_folder}]])
  set(CMAKE_OBJDUMP [[${CMAKE_OBJDUMP}]])")
install(SCRIPT cmake/relocate.cmake)
install(CODE [[file(RPATH_SET FILE "${CMAKE_INSTALL_PREFIX}/bin/cuda-faults"
  NEW_RPATH "$ORIGIN/../lib/kernelgate:$ORIGIN/../lib/kernelgate/bundled")]] COMPONENT faults EXCLUDE_FROM_ALL)

set(headers include/kernelgate)
install(DIRECTORY kernels DESTINATION ${headers} FILES_MATCHING PATTERN "*.h")
install(FILES accuracy/example.h accuracy/kernel_case.h accuracy/tolerance.h
  DESTINATION ${headers}/accuracy)
install(FILES models/network_case.h models/network_example.h DESTINATION ${headers}/models)
install(FILES cuda/cuda_device.h DESTINATION ${headers}/cuda)
install(DIRECTORY cuda/device DESTINATION ${headers}/cuda)
install(FILES cmake/kernelgateConfig.cmake cmake/suite.cmake DESTINATION lib/cmake/kernelgate)
install(DIRECTORY ci DESTINATION share/kernelgate USE_SOURCE_PERMISSIONS PATTERN "*_test.sh" EXCLUDE)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(kernelgateConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kernelgateConfigVersion.cmake DESTINATION lib/cmake/kernelgate)

set(journeys own_kernels new_op first_gate mistakes own_build own_library github_action archive fetch_content)
if(TARGET kernelgate-cuda)
  list(APPEND journeys cuda_kernel bundle)
endif()
if(TARGET kernelgate_models)
  list(APPEND journeys network)
endif()
foreach(journey ${journeys})
  add_test(NAME Package.${journey} COMMAND bash ${PROJECT_SOURCE_DIR}/examples/package_test.sh
    ${journey} ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
endforeach()
add_test(NAME Full.FetchContent CONFIGURATIONS full COMMAND bash ${PROJECT_SOURCE_DIR}/examples/package_test.sh
  fetch_content_and_build ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
set_tests_properties(Full.FetchContent PROPERTIES COST 1000 TIMEOUT 3600)
