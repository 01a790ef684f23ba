add_library(kernelgate_arguments STATIC arguments.cc)
target_compile_definitions(kernelgate_arguments PRIVATE KG_VERSION="${PROJECT_VERSION}")
target_link_libraries(kernelgate_arguments PUBLIC kernelgate_driver PRIVATE CLI11::CLI11)

add_executable(kernelgate command_main.cc)
target_link_libraries(kernelgate PRIVATE kernelgate_arguments)
add_dependencies(programs kernelgate)

add_library(kernelgate_suite_main STATIC benchmark_runner.cc suite_main.cc test_runner.cc)
target_link_libraries(kernelgate_suite_main PUBLIC kernelgate_arguments GTest::gtest)
