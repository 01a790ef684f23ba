// Convolution and transposed convolution in one to three dimensions.
//
//   x is [batch, d, h, w, in_channels] and y is [batch, d, h, w, out_channels], unless the variant
//   declares another layout. In both ops w is [out_channels, d, h, w, in_channels / groups].
//   conv:   y[o] += x[i] * w[k] where i = o * stride + k * dilation - pad
//   deconv: y[o] += x[i] * w[k] where o = i * stride + k * dilation - pad
#pragma once
#include <array>

#include <kernelgate/ops/epilogue.h>
#include <kernelgate/variant.h>

#pragma GCC visibility push(default)
namespace kg {

// The defaults describe an axis that is absent.
struct Axis {
  Index in = 1, out = 1, kernel = 1, stride = 1;
  Index pad = 0;       // Leading. The output size implies the trailing one. Both can be negative.
  Index dilation = 1;  // 1 is dense.

  // From the first tap to the last, gaps included.
  Index extent() const { return (kernel - 1) * dilation + 1; }
  bool operator==(const Axis&) const = default;
};

// Axes beyond `rank` are absent: 1-D has only `w`, and 2-D has `h` and `w`.
struct ConvShape {
  bool transposed = false;
  int rank = 2;
  Index batch = 1, groups = 1;
  Index in_channels = 1, out_channels = 1;  // Over all groups.
  Axis d = {}, h = {}, w = {};
  Epilogue epilogue = {};

  // Outermost first.
  std::array<Axis, 3> axes() const { return {d, h, w}; }
  // The positions in one window.
  Index taps() const { return d.kernel * h.kernel * w.kernel; }
  // The elements of w.
  Index weight_count() const { return out_channels * taps() * (in_channels / groups); }
  // Leading and trailing together. Either can be negative.
  Index total_padding(const Axis& axis) const {
    const auto [strided, dense] =
        transposed ? std::pair(axis.in, axis.out) : std::pair(axis.out, axis.in);
    return (strided - 1) * axis.stride + axis.extent() - dense;
  }
  Index trailing_pad(const Axis& axis) const { return total_padding(axis) - axis.pad; }
};

// The ops Conv and Deconv.
template <bool kTransposed>
struct Convolution {
  using Shape = ConvShape;

  template <class X, class W, class Y>
  struct Args : EpilogueArgs<X, W, Y> {
    Args(const Shape& problem, const Binding& binding)
        : EpilogueArgs<X, W, Y>(binding),
          shape(problem),
          x(binding.input<X>(kInput)),
          w(binding.input<W>(kWeights)),
          y(static_cast<Y*>(binding.output)) {}

    // For code that serves every dot-product op.
    const X* input() const { return x; }
    const W* weights() const { return w; }
    Y* output() const { return y; }

    const Shape& shape;
    const X* x;
    const W* w;
    Y* y;
  };

  static const Op& op();
};

using Conv = Convolution<false>;
using Deconv = Convolution<true>;

}  // namespace kg
#pragma GCC visibility pop
