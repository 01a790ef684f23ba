# A project that fetches kernelgate for its kernels should not have to build this.
option(KERNELGATE_MODELS "Read ONNX models" ${PROJECT_IS_TOP_LEVEL})
if(NOT KERNELGATE_MODELS)
  return()
endif()
find_package(Protobuf CONFIG QUIET)
if(Protobuf_FOUND)
  find_package(ONNX 1.22 CONFIG QUIET)
endif()
if(NOT ONNX_FOUND)
  if(NOT PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR "KERNELGATE_MODELS needs ONNX 1.22")
  endif()
  left_out("the model commands, which need ONNX 1.22")
  return()
endif()

add_library(kernelgate_models STATIC
  call.cc encoding.cc expected.cc graph.cc inputs.cc local_backend.cc lockstep.cc mode.cc
  network_case.cc onnx_file.cc onnx_tensor.cc placed_call.cc rewrite.cc value.cc
  ops/elementwise.cc ops/indexing.cc ops/layout.cc ops/norms.cc ops/pools.cc ops/products.cc
  ops/quantized.cc ops/reductions.cc ops/resize.cc ops/shapes.cc ops/table.cc ops/window.cc)
target_link_libraries(kernelgate_models PUBLIC kernelgate_accuracy
  PRIVATE Eigen3::Eigen ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
add_library(kernelgate::model ALIAS kernelgate_models)

add_library(kernelgate_model_commands STATIC
  command/backend_tests.cc command/comparison.cc command/mixes.cc command/plan_file.cc
  command/planner.cc command/plot.cc command/records.cc command/report.cc command/session.cc
  command/worker_backend.cc command/workload.cc)
embed_page(kernelgate_model_commands kLayersPage command/layers.html command/layers.js)
target_link_libraries(kernelgate_model_commands PUBLIC kernelgate_models kernelgate_driver)

add_unit_tests(models_test LIBRARIES kernelgate_model_commands cpu_variants SOURCES
  lockstep_test.cc network_test.cc)
if(TARGET models_test)
  target_compile_definitions(models_test PRIVATE KG_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
endif()
