// A residual connection and the RMS norm after it, along each row of [rows, columns]:
//
//   sum = x + residual
//   y = sum / sqrt(mean(sum^2) + epsilon) * gamma
//
// Both are outputs. A kernel that normalises the sum as it stored it, in 16 bits, declares those as
// its `intermediates`.
#pragma once
#include <kernelgate/ops/row_ops.h>

#pragma GCC visibility push(default)
namespace kg {

struct AddRmsNormShape : RowShape {
  // If set, y is the memory of x, and sum that of residual. It needs the feature `in_place`.
  bool is_in_place = false;
};

// The op, as a Variant names it.
struct AddRmsNorm {
  using Shape = AddRmsNormShape;

  template <class X, class W, class Y>
  struct Args {
    static_assert(!std::is_integral_v<X> && !std::is_integral_v<W> && std::is_same_v<X, Y>,
                  "add_rms_norm takes floating-point tensors, and keeps their type");
    Args(const Shape& problem, const Binding& binding)
        : shape(problem),
          x(binding.input<X>(0)),
          residual(binding.input<X>(1)),
          gamma(binding.input<W>(2)),
          y(static_cast<Y*>(binding.output)),
          sum(static_cast<Y*>(binding.more_outputs[0])) {}

    const Shape& shape;
    const X *x, *residual;
    const W* gamma;  // One per column.
    Y *y, *sum;
  };

  static const Op& op();
};

}  // namespace kg
#pragma GCC visibility pop
