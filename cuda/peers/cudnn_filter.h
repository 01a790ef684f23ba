// cuDNN runs a deconvolution as the backward pass of the convolution from its output to its input.
#pragma once
#include <vector>

#include <kernelgate/ops/conv.h>

namespace kg {

// From [out, taps, in / groups] to that convolution's filter, [in, taps, out / groups].
template <class T>
std::vector<T> backward_filter(const ConvShape& shape, const std::vector<T>& weights) {
  const Index ins = shape.in_channels / shape.groups;
  const Index outs = shape.out_channels / shape.groups;
  const Index taps = shape.taps();
  std::vector<T> filter(weights.size());
  for (Index out = 0; out < shape.out_channels; ++out) {
    for (Index tap = 0; tap < taps; ++tap) {
      for (Index in = 0; in < ins; ++in) {
        filter[((out / outs * ins + in) * taps + tap) * outs + out % outs] =
            weights[(out * taps + tap) * ins + in];
      }
    }
  }
  return filter;
}

}  // namespace kg
