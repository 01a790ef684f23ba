#include "kernels/ops/conv/window_sizes.h"

#include <kernelgate/error.h>

#include "kernels/ops/conv/text.h"

namespace kg {

std::vector<NamedSize> window_sizes(const ConvShape& shape) {
  std::vector<NamedSize> sizes{{"rank", shape.rank}};
  const auto axes = shape.axes();
  for (int i = 0; i < 3; ++i) {
    const Axis& axis = axes.at(i);
    const std::string letter(1, "dhw"[i]);
    const bool is_1d = shape.rank == 1 && i == 2;
    const Index of_input = is_1d ? kLongerAxis : kLongAxis;
    // A deconvolution's output is as long as its kernel, and most ways to it take the square of
    // that.
    const Index of_kernel = is_1d && !shape.transposed ? kLongAxis : 0;
    sizes.append_range(
        std::vector<NamedSize>{{"i" + letter, axis.in, i < 3 - shape.rank ? 0 : of_input},
                               {"k" + letter, axis.kernel, of_kernel},
                               {"s" + letter, axis.stride},
                               {"d" + letter, axis.dilation - 1},
                               {"p" + letter, axis.pad},
                               {"trail_" + letter, shape.trailing_pad(axis)}});
  }
  return sizes;
}

void resize_windows(std::span<const Index> values, ConvShape& shape) {
  if (values[0] < 1 || values[0] > 3) throw InputError("the rank is 1 to 3");
  shape.rank = static_cast<int>(values[0]);
  values = values.subspan(1);
  for (Axis* axis : {&shape.d, &shape.h, &shape.w}) {
    *axis = {.in = values[0],
             .kernel = values[1],
             .stride = values[2],
             .pad = values[4],
             .dilation = values[3] + 1};
    const Index trailing = values[5];
    values = values.subspan(6);
    if (axis->stride < 1) throw InputError("a stride is at least 1");
    const Index missing = axis->pad + trailing + 1 - axis->extent();
    axis->in = std::max(axis->in, shape.transposed
                                      ? 1 + divide_up(std::max<Index>(missing, 0), axis->stride)
                                      : 1 - missing);
    axis->out = output_size(*axis, trailing, shape.transposed);
  }
}

}  // namespace kg
