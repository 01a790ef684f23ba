// Ops that work along each row of a dense [rows, columns] tensor.
//
//   softmax:    y = exp(x - max x) / sum exp(x - max x)
//   layer_norm: y = (x - mean) / sqrt(variance + epsilon) * gamma + beta
//   rms_norm:   y = x / sqrt(mean(x^2) + epsilon) * gamma
#pragma once
#include <kernelgate/variant.h>

#pragma GCC visibility push(default)
namespace kg {

struct RowShape {
  Index rows = 1, columns = 1;
  float epsilon = 0;  // Norms only.
};

enum class RowKind : std::uint8_t { softmax, layer_norm, rms_norm };

// Positions in the Signature.
enum RowOperand : std::uint8_t { kRowInput, kGamma, kBeta };

// The ops Softmax, LayerNorm and RmsNorm.
template <RowKind kKind>
struct RowOp {
  using Shape = RowShape;

  template <class X, class W, class Y>
  struct Args {
    static_assert(!std::is_integral_v<X> && !std::is_integral_v<W> && !std::is_integral_v<Y>,
                  "softmax and the norms take floating-point tensors");

    Args(const Shape& problem, const Binding& binding)
        : shape(problem),
          x(binding.input<X>(kRowInput)),
          gamma(binding.input<W>(kGamma)),
          beta(binding.input<W>(kBeta)),
          y(static_cast<Y*>(binding.output)) {}

    const Shape& shape;
    const X* x;
    const W *gamma, *beta;  // One per column, or null if the op has none.
    Y* y;
  };

  static const Op& op();
};

using Softmax = RowOp<RowKind::softmax>;
using LayerNorm = RowOp<RowKind::layer_norm>;
using RmsNorm = RowOp<RowKind::rms_norm>;

}  // namespace kg
#pragma GCC visibility pop
