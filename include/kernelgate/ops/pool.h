// The maximum or the mean over each window of a channel, with a convolution's geometry and layout.
// Padding never wins a maximum, and NaN always does. Integer outputs keep the input's quantization.
// A maximum or a mean of no input at all may be anything.
#pragma once
#include <kernelgate/ops/conv.h>

#pragma GCC visibility push(default)
namespace kg {

// `avg` divides by the inputs in the window, and `avg_pad` by its taps in the padded image.
enum class PoolKind : std::uint8_t { max, avg, avg_pad };

// avg_pad with more padding after the image than before it, which it counts too.
inline constexpr Features uneven_padding = own_feature(0);
// avg_pad with a last window that reaches past the padding, and does not count that part.
inline constexpr Features ceil_mode = own_feature(1);

// Input and output have the same channels, and there is no epilogue.
struct PoolShape : ConvShape {
  PoolKind kind = PoolKind::max;
  // In ceil mode, how far the last window along d, h and w reaches past the padded image. Only
  // avg_pad can tell that from padding, so it is 0 for the other kinds.
  std::array<Index, 3> overhang = {};

  bool overhangs() const { return overhang != std::array<Index, 3>{}; }
  // The divisor of avg_pad for the output at that d, h and w.
  Index padded_taps(const std::array<Index, 3>& output) const {
    Index count = 1;
    for (std::size_t i = 0; const Axis& axis : axes()) {
      const Index beyond = overhang[i] - (axis.out - 1 - output[i]) * axis.stride;
      count *= axis.kernel - divide_up(std::max<Index>(beyond, 0), axis.dilation);
      ++i;
    }
    return count;
  }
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
