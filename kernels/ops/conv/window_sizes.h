// The named sizes that conv, deconv and pool share: the rank, and each axis's input and window.
#pragma once
#include <kernelgate/ops/conv.h>

namespace kg {

std::vector<NamedSize> window_sizes(const ConvShape& shape);

// Reads those from the start of `values`. An input grows until it has an output.
void resize_windows(std::span<const Index> values, ConvShape& shape);

}  // namespace kg
