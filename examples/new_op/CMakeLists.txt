cmake_minimum_required(VERSION 4.4)
project(new_op LANGUAGES CXX)

enable_testing()
find_package(kernelgate REQUIRED)
kernelgate_add_suite(rotary_suite SOURCES rotary.cc)

# Hand-written cases, on your own GoogleTest.
find_package(GTest REQUIRED)
add_executable(rotary_test rotary.cc rotary_test.cc)
target_link_libraries(rotary_test PRIVATE kernelgate::check GTest::gtest_main)
gtest_discover_tests(rotary_test)
