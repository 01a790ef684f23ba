// Hand-written cases for your own GoogleTest program: kg::KernelCase, which needs the library
// kernelgate::check, and kg::NetworkCase, which needs kernelgate::model.
#pragma once

// IWYU pragma: begin_exports
#include <kernelgate/kernelgate.h>
#include <kernelgate/testing/kernel_case.h>
#include <kernelgate/testing/network_case.h>
// IWYU pragma: end_exports
