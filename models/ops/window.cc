#include "models/ops/window.h"

#include "kernels/ops/conv/text.h"
#include "models/ops/layout.h"

namespace kg::model {
namespace {

Dims per_axis(const Step& step, const std::string& name, std::size_t count, Index otherwise) {
  const Dims values = step.has(name) ? step.integers(name) : Dims(count, otherwise);
  require(values.size() == count, name + " does not have the length that the input's rank needs");
  require(std::ranges::all_of(values, [&](Index v) { return v >= otherwise && v <= kMostValues; }),
          name + " is out of range");
  return values;
}

// Sets the pad, so that the output has this size.
void centre(const ConvShape& shape, Axis& axis, Index out, Index extra, bool odd_goes_last) {
  axis.out = out;
  const Index total = std::max<Index>(shape.total_padding(axis) + extra, 0);
  axis.pad = odd_goes_last ? total / 2 : total - total / 2;
}

}  // namespace

std::vector<Axis> Window::axes() const {
  const auto all = shape.axes();
  return {all.end() - shape.rank, all.end()};
}

Value Window::output(Type type, std::vector<double> values) const {
  Value y{type, {shape.batch}, std::move(values)};
  for (const Axis& axis : axes()) y.dims.push_back(axis.out);
  y.dims.push_back(shape.out_channels);
  return with_axis_moved(y, -1, 1);
}

Window window_of(const Step& step, const Value& x, const Dims& kernel, bool transposed) {
  const std::size_t rank = kernel.size();
  require(x.dims.size() == rank + 2 && rank > 0, "the ranks of its input and its kernel disagree");
  if (rank > 3) throw Unsupported("windows of more than 3 axes are not supported");
  require(x.size() > 0 && count_of(kernel) > 0, "its input or its kernel is empty");
  const Dims strides = per_axis(step, "strides", rank, 1);
  const Dims dilations = per_axis(step, "dilations", rank, 1);
  const Dims pads = per_axis(step, "pads", 2 * rank, 0);
  const Dims extra = per_axis(step, "output_padding", rank, 0);
  const Dims sizes = per_axis(step, "output_shape", rank, 1);
  const std::string automatic = step.text("auto_pad", "NOTSET");

  Window window{{transposed, static_cast<int>(rank), x.dims[0], 1, x.dims[1], x.dims[1]}, {}};
  ConvShape& shape = window.shape;
  for (std::size_t i = 0; i < rank; ++i) {
    Axis& axis = *std::array{&shape.d, &shape.h, &shape.w}.at(3 - rank + i);
    axis = {x.dims[2 + i], 1, kernel[i], strides[i], pads[i], dilations[i]};
    Index trailing = pads[rank + i];
    if (step.has("output_shape") || automatic.starts_with("SAME")) {
      const Index same = transposed ? axis.in * axis.stride : divide_up(axis.in, axis.stride);
      centre(shape, axis, step.has("output_shape") ? sizes[i] : same, extra[i],
             automatic == "SAME_UPPER");
      trailing = shape.trailing_pad(axis);
    } else if (step.integer("ceil_mode", 0) != 0 && automatic == "NOTSET") {
      // A window may hang over the end, but not start there.
      axis.out = output_size(axis, trailing + axis.stride - 1, false);
      if ((axis.out - 1) * axis.stride >= axis.in + axis.pad) --axis.out;
    } else {
      axis.out = output_size(axis, trailing, transposed) + extra[i];
    }
    require(axis.out > 0, "its kernel and padding leave no output");
    window.trailing.push_back(trailing);
  }
  return window;
}

}  // namespace kg::model
