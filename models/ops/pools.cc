#include <fmt/format.h>

#include <cmath>

#include <kernelgate/ops/pool.h>

#include "accuracy/check/judge.h"
#include "kernels/ops/conv/text.h"
#include "models/ops/grids.h"
#include "models/ops/layout.h"
#include "models/ops/window.h"

namespace kg::model {
namespace {

Value pooled(const Step& step, const Window& window, const std::string& kind) {
  const Value& x = step.input(0);
  std::optional<StatedGrids> grids;
  if (is_byte(x.type)) grids = {QuantParams{x.type}, {}, QuantParams{x.type}};
  if (x.grid && x.grid == step.node.output_grid) grids = grids_of(x, nullptr, x.grid);
  const ConvShape& shape = window.shape;
  return window.output(x.type, step.kernels({Pool::op(),
                                             fmt::format("mb{}ic{}{},{}", shape.batch,
                                                         shape.in_channels, axes_text(shape), kind),
                                             {with_axis_moved(x, 1, -1).values},
                                             grids}));
}

// Of the first largest input in the window of output `position`.
Index source_of_maximum(const Step& step, const Window& window, const Value& y, Index position) {
  const Value& x = step.input(0);
  const std::vector<Axis> axes = window.axes();
  const Dims at = coordinates(position, y.dims);
  const Index plane = (at[0] * x.dims[1] + at[1]) * x.span(2, x.rank());
  const Dims kernel = step.integers("kernel_shape");
  Index best = -1;
  double highest = 0;
  for (Index tap = 0; tap < window.shape.taps(); ++tap) {
    const Dims within = coordinates(tap, kernel);
    Index by_rows = 0;
    Index by_columns = 0;
    bool is_inside = true;
    for (Index i = 0, pitch = 1; i < std::ssize(axes) && is_inside; pitch *= axes[i++].in) {
      const Index source = at[2 + i] * axes[i].stride + within[i] * axes[i].dilation - axes[i].pad;
      is_inside = source >= 0 && source < axes[i].in;
      by_rows = by_rows * axes[i].in + (is_inside ? source : 0);
      by_columns += is_inside ? source * pitch : 0;
    }
    if (!is_inside || (best >= 0 && x.values[plane + by_rows] <= highest)) continue;
    highest = x.values[plane + by_rows];
    best = plane + (step.integer("storage_order", 0) != 0 ? by_columns : by_rows);
  }
  return best;
}

Results max_pool(const Step& step) {
  const Window window = window_of(step, step.input(0), step.integers("kernel_shape"), false);
  Results results = just(pooled(step, window, "max"));
  if (!step.wants_output(1)) return results;
  Value indices{Type::s64, results[0].dims};
  for (Index i = 0; i < results[0].size(); ++i)
    indices.values.push_back(static_cast<double>(source_of_maximum(step, window, results[0], i)));
  results.push_back(std::move(indices));
  return results;
}

// ONNX counts the stated padding, and not what ceil mode reaches beyond it.
Results average_pool(const Step& step) {
  const Window window = window_of(step, step.input(0), step.integers("kernel_shape"), false);
  if (step.integer("count_include_pad", 0) == 0) return just(pooled(step, window, "avg"));
  return just(pooled(step, window, "avg_pad,ceil,trail=" + sizes_text(window.trailing)));
}

OnnxOp global(const char* kind) {
  return {[kind](const Step& step) {
    const Value& x = step.input(0);
    return just(
        pooled(step, window_of(step, x, {x.dims.begin() + x.axis(2), x.dims.end()}, false), kind));
  }};
}

}  // namespace

void add_pools(OpTable& table) {
  table["MaxPool"] = {max_pool, true};
  table["AveragePool"] = {average_pool};
  table["GlobalAveragePool"] = global("avg");
  table["GlobalMaxPool"] = global("max");
}

}  // namespace kg::model
