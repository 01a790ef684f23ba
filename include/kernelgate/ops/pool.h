// The maximum or the mean over each window of a channel, with a convolution's geometry and layout.
// Padding never wins a maximum, and NaN always does. Integer outputs keep the input's quantization.
// A maximum or a mean of no input at all may be anything.
#pragma once
#include <kernelgate/ops/conv.h>

#pragma GCC visibility push(default)
namespace kg {

// `avg` divides by the inputs in the window, and `avg_pad` by all its taps.
enum class PoolKind : std::uint8_t { max, avg, avg_pad };

// Input and output have the same channels, and there is no epilogue.
struct PoolShape : ConvShape {
  PoolKind kind = PoolKind::max;
};

// The op, as a Variant names it.
struct Pool {
  using Shape = PoolShape;

  template <class X, class, class Y>
  struct Args {
    static_assert(std::is_same_v<X, Y>, "pooling keeps its type");
    Args(const Shape& problem, const Binding& binding)
        : shape(problem),
          x(binding.input<X>(0)),
          y(static_cast<Y*>(binding.output)),
          q(binding.quantization) {}

    const Shape& shape;
    const X* x;
    Y* y;
    Quantization q;
  };

  static const Op& op();
};

}  // namespace kg
#pragma GCC visibility pop
