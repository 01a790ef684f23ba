#pragma once
#include <kernelgate/ops/conv.h>

#include "cpu/simd/constants.h"

namespace kg::simd {

// With few output channels most lanes idle. This computes a block of neighbouring output pixels as
// the channels of one dense convolution, and then scatters them. Empty if that would not pay.
template <class Input>
Runner<Input> blocked_conv(const MicroKernels<Input>& kernels, const ConvShape& shape,
                           const Constants<Input>& constants, Context& context);

}  // namespace kg::simd
