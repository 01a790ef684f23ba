#pragma once
#include <cstdio>
#include <stdexcept>

#include "kernels/device.h"
#include "results/run_file.h"
#include "results/table.h"

namespace kg {

// Runs the body of a `main`. Whatever it throws becomes one line on standard error.
template <class Body>
int exit_code_of(Body body) {
  try {
    const Outcome outcome = body();
    if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
    return static_cast<int>(outcome);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernelgate: %s\n", printable(error.what()).c_str());
    const bool is_kernels_fault = dynamic_cast<const DeviceLost*>(&error) != nullptr;
    return static_cast<int>(is_kernels_fault ? Outcome::fail : Outcome::bad_input);
  }
}

}  // namespace kg
