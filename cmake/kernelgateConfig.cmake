get_filename_component(_kernelgate_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(_kernelgate_lib "${_kernelgate_prefix}/lib/kernelgate")
set_property(GLOBAL PROPERTY KERNELGATE_CUDA_DEVICE "${_kernelgate_prefix}/share/kernelgate/cuda_device")

if(NOT TARGET kernelgate::suite)
  add_library(kernelgate::check SHARED IMPORTED)
  set_target_properties(kernelgate::check PROPERTIES
    IMPORTED_LOCATION "${_kernelgate_lib}/libkernelgate_check.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_kernelgate_prefix}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_20)
  # The library may have been built by a newer compiler than the user's.
  if(EXISTS "${_kernelgate_lib}/libstdc++.so.6")
    target_link_libraries(kernelgate::check INTERFACE "${_kernelgate_lib}/libstdc++.so.6")
  endif()

  add_library(kernelgate::suite SHARED IMPORTED)
  set_target_properties(kernelgate::suite PROPERTIES
    IMPORTED_LOCATION "${_kernelgate_lib}/libkernelgate.so"
    INTERFACE_LINK_LIBRARIES kernelgate::check)

  if(EXISTS "${_kernelgate_lib}/libkernelgate_model.so")
    add_library(kernelgate::model SHARED IMPORTED)
    set_target_properties(kernelgate::model PROPERTIES
      IMPORTED_LOCATION "${_kernelgate_lib}/libkernelgate_model.so"
      INTERFACE_LINK_LIBRARIES kernelgate::check)
  endif()

  add_executable(kernelgate::command IMPORTED)
  set_target_properties(kernelgate::command PROPERTIES
    IMPORTED_LOCATION "${_kernelgate_prefix}/bin/kernelgate")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/suite.cmake")
