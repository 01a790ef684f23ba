#pragma once
#include <kernelgate/clocks.h>

namespace kg::gpu {

// Of the first CUDA GPU, from the driver's management library. Empty where that is not installed,
// as in a container that was given only the compute part of the driver.
Clocks read_clocks();

}  // namespace kg::gpu
