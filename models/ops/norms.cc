#include <Eigen/Core>
#include <fmt/format.h>

#include <cmath>

#include <kernelgate/ops/row_ops.h>

#include "models/ops/layout.h"
#include "models/ops/table.h"

namespace kg::model {
namespace {

// Each row is the axes from `axis` on.
std::string rows_text(const Value& x, Index axis) {
  return fmt::format("{}x{}", x.span(0, axis), x.span(axis, x.rank()));
}

// Before opset 13, a row is all the axes from the given one.
Results softmax(const Step& step) {
  const Value& x = step.input(0);
  const bool is_old = step.node.opset < 13;
  const Index axis = x.axis(step.integer("axis", is_old ? 1 : -1));
  const Index last = is_old ? axis : x.rank() - 1;
  Value rows = with_axis_moved(x, axis, last);
  if (x.size() > 0)
    rows.values = step.kernels({Softmax::op(), rows_text(rows, last), {rows.values}});
  return just(with_axis_moved(rows, last, axis));
}

void add_statistics(const Step& step, Index axis, double epsilon, Results& results) {
  const Value& x = step.input(0);
  Value means{.dims = x.dims};
  std::fill(means.dims.begin() + axis, means.dims.end(), 1);
  Value scales = means;
  const Index columns = x.span(axis, x.rank());
  for (Index first = 0; first < x.size(); first += columns) {
    const Eigen::Map<const Eigen::ArrayXd> row(&x.values[first], columns);
    means.values.push_back(row.mean());
    scales.values.push_back(1 / std::sqrt((row - means.values.back()).square().mean() + epsilon));
  }
  results.insert(results.end(), {means, scales});
}

Results normalize(const Step& step, const Op& op) {
  const Value& x = step.input(0);
  const Index axis = x.axis(step.integer("axis", -1));
  const auto epsilon = static_cast<float>(step.number("epsilon", 1e-5F));
  const Value one{.values = {1}};
  const Value zero{.values = {0}};
  const Value& gamma = step.input(1);
  const Value& beta = step.optional(2) != nullptr ? step.input(2) : zero;

  // Factors that differ from row to row are applied afterwards.
  Dims row = x.dims;
  std::fill_n(row.begin(), axis, 1);
  const bool fits = broadcast(row, broadcast(gamma.dims, beta.dims)) == row;
  Reals operands{x.values, expanded(fits ? gamma : one, row).values};
  if (&op == &LayerNorm::op()) operands.push_back(expanded(fits ? beta : zero, row).values);
  Value y{x.type, x.dims,
          step.kernels(
              {op, fmt::format("{},eps={}", rows_text(x, axis), epsilon), std::move(operands)})};
  if (!fits) y = zipped(zipped(y, gamma, std::multiplies()), beta, std::plus());
  Results results = just(std::move(y));
  if (step.node.outputs.size() > 1) add_statistics(step, axis, epsilon, results);
  return results;
}

Results batch_normalization(const Step& step) {
  if (step.integer("training_mode", 0) != 0) throw Unsupported("training is not supported");
  Value y = reshaped(step.input(0), step.input(0).dims);
  const Index channels = y.dims[y.axis(1)];
  for (std::size_t i = 1; i <= 4; ++i)
    require(step.input(i).size() == channels, "it needs one value for each channel");
  const double epsilon = step.number("epsilon", 1e-5F);
  const Index inner = y.span(2, y.rank());
  for (Index first = 0; first < y.size(); first += inner) {
    const auto of = [&](std::size_t input) {
      return step.input(input).values[first / inner % channels];
    };
    Eigen::Map<Eigen::ArrayXd> plane(&y.values[first], inner);
    plane = (plane - of(3)) * (of(1) / std::sqrt(of(4) + epsilon)) + of(2);
  }
  return just(std::move(y));
}

}  // namespace

void add_norms(OpTable& table) {
  table["Softmax"] = {softmax};
  table["LayerNormalization"] = {[](const Step& step) { return normalize(step, LayerNorm::op()); }};
  table["RMSNormalization"] = {[](const Step& step) { return normalize(step, RmsNorm::op()); }};
  table["BatchNormalization"] = {batch_normalization};
}

}  // namespace kg::model
