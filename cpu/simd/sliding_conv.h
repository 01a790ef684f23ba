#pragma once
#include <kernelgate/ops/conv.h>

#include "cpu/simd/constants.h"

namespace kg::simd {

// A depthwise or narrowly grouped convolution or deconvolution on the sliding micro-kernel, which
// reads the input where it lies. Empty if the shape does not suit it.
template <class Input>
Runner<Input> sliding_conv(const MicroKernels<Input>& kernels, const ConvShape& shape,
                           const Constants<Input>& constants, Context& context);

}  // namespace kg::simd
