target_sources(kernelgate-cuda PRIVATE cublaslt.cc)
set_property(TARGET kernelgate-cuda APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})

find_path(CUDNN_INCLUDE cudnn_version.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
set(version 0)
if(CUDNN_INCLUDE AND CUDNN_LIBRARY)
  file(STRINGS ${CUDNN_INCLUDE}/cudnn_version.h parts REGEX "define CUDNN_(MAJOR|MINOR) ")
  string(REGEX REPLACE "[^0-9]+([0-9]+);[^0-9]+([0-9]+)" "\\1.\\2" version "${parts}")
endif()
if(version VERSION_LESS 9.14)
  left_out("the cuDNN peers, which need cuDNN 9.14 beside the CUDA toolkit")
  return()
endif()

add_library(cudnn_operations STATIC cudnn_operations.cc)
target_include_directories(cudnn_operations SYSTEM PUBLIC ${CUDNN_INCLUDE} ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cudnn_operations PUBLIC kernelgate_kernels ${CUDNN_LIBRARY})
target_sources(kernelgate-cuda PRIVATE
  cudnn_engines.cc cudnn_fixed_variants.cc cudnn_graph_variants.cc)
target_link_libraries(kernelgate-cuda PRIVATE cudnn_operations)
add_unit_tests(cudnn_test LIBRARIES cudnn_operations SOURCES
  cudnn_filter_test.cc cudnn_operations_test.cc)
