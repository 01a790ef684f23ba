# A relocatable prefix: the programs, the libraries that users link, their headers, and copies of
# the shared libraries that they need, apart from the C library and NVIDIA's.
function(add_installed_library target name)
  add_library(${target} SHARED ${PROJECT_BINARY_DIR}/empty.cc)
  # Its inline functions stay its own, and not the copies that a user compiled with -ffast-math.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  # Before 1.0, a minor release may change the binary interface.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

# Exports the public API. It is apart, so that tests with their own GoogleTest and `main` can link it alone.
add_installed_library(kernelgate_check_shared kernelgate_check)
# By hand, since WHOLE_ARCHIVE would clash with the plain link of one archive to the other.
target_link_options(kernelgate_check_shared PRIVATE LINKER:--whole-archive $<TARGET_FILE:kernelgate_accuracy>
  $<TARGET_FILE:kernelgate_kernels> LINKER:--no-whole-archive
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_libraries(kernelgate_check_shared PRIVATE kernelgate_accuracy)

# A library that exports one function. It takes the public API from the library above, and has hidden
# copies of the internals that it uses. So state, such as the registry, must sit in files that define
# only public functions, which the linker then never copies.
function(add_entry_library target name archive symbol)
  add_installed_library(${target} ${name})
  set(exports ${PROJECT_BINARY_DIR}/${name}.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: ${symbol}; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--undefined=${symbol},--version-script=${exports})
  # With --as-needed the linker would pass it over, since nothing before it refers to it.
  target_link_libraries(${target} PRIVATE
    -Wl,--push-state,--no-as-needed kernelgate_check_shared -Wl,--pop-state ${archive})
endfunction()

add_entry_library(kernelgate_shared kernelgate kernelgate_suite main)
set(libraries kernelgate_shared kernelgate_check_shared)
if(TARGET kernelgate_models)
  # kg::run_network_spec
  add_entry_library(kernelgate_model_shared kernelgate_model kernelgate_models
    _ZN2kg16run_network_specB5cxx11ERKNS_14KernelCaseSpecE)
  list(APPEND libraries kernelgate_model_shared)
endif()
add_custom_target(installed)
add_dependencies(installed programs ${libraries})

get_target_property(programs programs MANUALLY_ADDED_DEPENDENCIES)
# A file that an earlier install left has lost its way to the libraries that relocate.cmake copies anew.
install(CODE "set(ENV{CMAKE_INSTALL_ALWAYS} 1)")
install(TARGETS ${programs} ${libraries}
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib/kernelgate)
set(cuda_folder "")
if(TARGET kernelgate-cuda)
  get_target_property(cuda_folder kernelgate-cuda-peers KERNELGATE_CUDA_FOLDER)
endif()
# A header of each library whose code is compiled into ours, for its notice.
set(compiled_in "")
foreach(header Eigen/Core CLI/CLI.hpp toml++/toml.h rapidjson/document.h xxhash.h hwy/highway.h cutlass/cutlass.h)
  unset(path)
  find_file(path ${header} PATH_SUFFIXES eigen3 NO_CACHE)
  if(path)
    list(APPEND compiled_in ${path})
  endif()
endforeach()
install(CODE "set(compiled_in [[${compiled_in}]])
  set(programs \"${programs}\")
  set(cuda_folder [[${cuda_folder}]])
  set(CMAKE_OBJDUMP [[${CMAKE_OBJDUMP}]])")
install(SCRIPT cmake/relocate.cmake)
install(CODE [[file(RPATH_SET FILE "${CMAKE_INSTALL_PREFIX}/bin/cuda-faults"
  NEW_RPATH "$ORIGIN/../lib/kernelgate:$ORIGIN/../lib/kernelgate/bundled")]] COMPONENT faults EXCLUDE_FROM_ALL)

install(DIRECTORY include/kernelgate DESTINATION include)
# Compiled into a user's CUDA suite, with that project's toolkit.
install(DIRECTORY cuda/device/ DESTINATION share/kernelgate/cuda_device)
install(FILES cmake/kernelgateConfig.cmake cmake/suite.cmake DESTINATION lib/cmake/kernelgate)
install(DIRECTORY ci DESTINATION share/kernelgate USE_SOURCE_PERMISSIONS PATTERN "*_test.sh" EXCLUDE)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(kernelgateConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kernelgateConfigVersion.cmake DESTINATION lib/cmake/kernelgate)

set(journeys own_kernels new_op operands new_device public_api first_gate mistakes own_build own_library
  github_action archive fetch_content)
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
# They skip where the library is not installed.
foreach(library openblas xnnpack)
  add_test(NAME Full.${library} CONFIGURATIONS full COMMAND bash ${PROJECT_SOURCE_DIR}/examples/package_test.sh
    ${library} ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
  set_tests_properties(Full.${library} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
add_test(NAME Full.FetchContent CONFIGURATIONS full COMMAND bash ${PROJECT_SOURCE_DIR}/examples/package_test.sh
  fetch_content_and_build ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
set_tests_properties(Full.FetchContent PROPERTIES COST 1000 TIMEOUT 3600)
