// Nearest and linear resizing, one axis at a time.
#include <cmath>
#include <numeric>

#include "models/ops/layout.h"
#include "models/ops/table.h"

namespace kg::model {
namespace {

// Where output `at` lies among the inputs. `out` is the length before it is rounded down.
double source_of(const std::string& rule, double at, double in, double out) {
  if (rule == "asymmetric") return at * in / out;
  if (rule == "align_corners") return out > 1 ? at * (in - 1) / (out - 1) : 0;
  if (rule == "pytorch_half_pixel" && out <= 1) return 0;
  if (rule == "half_pixel" || rule == "pytorch_half_pixel") return (at + 0.5) * in / out - 0.5;
  throw Unsupported("the coordinate mode " + rule + " is not supported");
}

double nearest(const std::string& rule, double at) {
  return rule == "floor"               ? std::floor(at)
         : rule == "ceil"              ? std::ceil(at)
         : rule == "round_prefer_ceil" ? std::floor(at + 0.5)
                                       : std::ceil(at - 0.5);
}

Value resized(const Step& step, const Value& x, Index axis, double length) {
  const auto in = static_cast<double>(x.dims[axis]);
  require(in > 0 && length >= 1, "it needs sizes and scales above 0");
  const Index count = count_of(Value{.values = {length}}.integers());
  const bool is_linear = step.text("mode", "nearest") == "linear";
  const std::string rule = step.text("coordinate_transformation_mode", "half_pixel");
  const std::string rounding = step.text("nearest_mode", "");
  Dims below(count);
  Dims above(count);
  Value shares{.dims = Dims(x.rank() - axis, 1)};
  shares.dims.front() = count;
  for (Index i = 0; i < count; ++i) {
    const double at = std::clamp(source_of(rule, static_cast<double>(i), in, length), 0.0, in - 1);
    below[i] = static_cast<Index>(is_linear ? at : nearest(rounding, at));
    above[i] = static_cast<Index>(std::ceil(at));
    shares.values.push_back(at - std::floor(at));
  }
  Value low = picked(x, axis, below);
  if (!is_linear) return low;
  return zipped(zipped(low, shares, [](double a, double share) { return a * (1 - share); }),
                zipped(picked(x, axis, above), shares, std::multiplies()), std::plus());
}

Results resize(const Step& step) {
  const std::string mode = step.text("mode", "nearest");
  Value y = step.input(0);
  if (step.node.opset < 11 || (mode != "nearest" && (mode != "linear" || !is_float(y.type))) ||
      step.integer("antialias", 0) != 0 ||
      step.text("keep_aspect_ratio_policy", "stretch") != "stretch") {
    throw Unsupported("only plain nearest and linear resizing, from opset 11, is supported");
  }
  Dims axes = step.integers("axes");
  for (Index axis = 0; axis < y.rank() && !step.has("axes"); ++axis) axes.push_back(axis);
  const bool has_sizes = step.optional(3) != nullptr;
  const std::vector<double>& given = step.input(has_sizes ? 3 : 2).values;
  require(given.size() == axes.size(), "it needs a size or a scale for each axis");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index axis = y.axis(axes[i]);
    y = resized(step, y, axis, has_sizes ? given[i] : given[i] * static_cast<double>(y.dims[axis]));
  }
  return just(std::move(y));
}

}  // namespace

void add_resize(OpTable& table) { table["Resize"] = {resize}; }

}  // namespace kg::model
