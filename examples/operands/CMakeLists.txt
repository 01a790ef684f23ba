cmake_minimum_required(VERSION 4.4)
project(operands LANGUAGES CXX)

find_package(kernelgate REQUIRED)
kernelgate_add_suite(operands_suite SOURCES add_rms_norm.cc bf16_weights.cc block_weights.cc gather.cc)
