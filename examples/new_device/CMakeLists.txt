cmake_minimum_required(VERSION 4.4)
project(new_device LANGUAGES CXX)

find_package(kernelgate REQUIRED)
kernelgate_add_suite(device_suite SOURCES queue_device.cc)
