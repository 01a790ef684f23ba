get_filename_component(_kernelgate_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET kernelgate::suite)
  add_library(kernelgate::suite SHARED IMPORTED)
  set_target_properties(kernelgate::suite PROPERTIES
    IMPORTED_LOCATION "${_kernelgate_prefix}/lib/kernelgate/libkernelgate.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_kernelgate_prefix}/include/kernelgate"
    INTERFACE_COMPILE_FEATURES cxx_std_20)
  # The library may have been built by a newer compiler than the user's.
  if(EXISTS "${_kernelgate_prefix}/lib/kernelgate/libstdc++.so.6")
    target_link_libraries(kernelgate::suite INTERFACE
      "${_kernelgate_prefix}/lib/kernelgate/libstdc++.so.6")
  endif()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/suite.cmake")
