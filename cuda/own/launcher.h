#pragma once
#include <functional>

#include <kernelgate/cuda.h>

namespace kg::gpu {

// A prepared kernel, from its input to its output.
template <class T>
using Launcher = std::function<void(const T*, T*)>;

}  // namespace kg::gpu
