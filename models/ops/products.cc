#include "models/ops/products.h"

#include <fmt/format.h>

#include <kernelgate/ops/matmul.h>

#include "kernels/ops/conv/text.h"
#include "models/ops/grids.h"
#include "models/ops/layout.h"
#include "models/ops/window.h"

namespace kg::model {
namespace {

Reals operands_of(std::vector<double> x, std::vector<double> w, const Value* bias) {
  Reals operands(3);
  operands[kInput] = std::move(x);
  operands[kWeights] = std::move(w);
  if (bias != nullptr) operands[kBias] = bias->values;
  return operands;
}

// Wider integers have no variants, and fp32 would not hold their sums.
std::vector<double> run_product(const Step& step, const Value& x, Call call) {
  return is_float(x.type) ? step.kernels(std::move(call)) : call.evaluate();
}

Value transposed_matrix(const Value& x) {
  Value y = transposed(x, {1, 0});
  y.grid = x.grid;
  if (y.grid) y.grid->axis = 1 - y.grid->axis;
  return y;
}

Results gemm(const Step& step) {
  require(step.input(0).rank() == 2 && step.input(1).rank() == 2, "it takes two matrices");
  const Value a = step.integer("transA", 0) != 0 ? transposed_matrix(step.input(0)) : step.input(0);
  const Value b = step.integer("transB", 0) != 0 ? transposed_matrix(step.input(1)) : step.input(1);
  const double alpha = step.number("alpha", 1);
  const double beta = step.number("beta", 1);
  const Value* c = step.optional(2);
  if (alpha == 1 && (c == nullptr || (beta == 1 && c->rank() > 0 && c->rank() <= 2 &&
                                      c->size() == b.dims[1] && c->dims.back() == c->size()))) {
    return just(multiply_matrices(step, {a, b, c, step.node.output_grid}));
  }
  const Value y = multiply_matrices(step, {a, b, nullptr, {}});
  return just(
      zipped(y, expanded(c != nullptr ? *c : Value{.values = {0}}, y.dims),
             [=](double product, double addend) { return alpha * product + beta * addend; }));
}

}  // namespace

Value convolve(const Step& step, const Factors& factors, bool transposed) {
  const Value& x = factors.x;
  const Value& w = factors.w;
  require(w.rank() >= 3, "its weights need at least 3 axes");
  Window window = window_of(step, x, {w.dims.begin() + 2, w.dims.end()}, transposed);
  ConvShape& shape = window.shape;
  shape.groups = step.integer("group", 1);
  require(shape.groups > 0 && w.size() > 0 && w.dims[0] % shape.groups == 0,
          "its groups do not divide its weights");
  if (shape.in_channels != (transposed ? w.dims[0] : w.dims[1] * shape.groups)) {
    throw InputError(fmt::format("the input {} does not fit the weights {} in {} group(s)",
                                 dims_text(x.dims), dims_text(w.dims), shape.groups));
  }
  shape.out_channels = transposed ? w.dims[1] * shape.groups : w.dims[0];
  shape.epilogue.bias = factors.bias != nullptr;
  const Index taps = shape.taps();
  Value filters = transposed ? strided(w, {shape.groups, w.dims[1], taps, w.dims[0] / shape.groups},
                                       {w.size() / shape.groups, taps, 1, w.dims[1] * taps})
                             : with_axis_moved(w, 1, -1);
  const Index channel_axis = !transposed ? 0 : shape.groups == 1 ? 1 : -1;
  return window.output(
      x.type, run_product(step, x,
                          {transposed ? Deconv::op() : Conv::op(), conv_text(shape),
                           operands_of(with_axis_moved(x, 1, -1).values, std::move(filters.values),
                                       factors.bias),
                           grids_of(x, &w, factors.output, channel_axis)}));
}

Value multiply_matrices(const Step& step, const Factors& factors) {
  const Value& x = factors.x;
  const Value& w = factors.w;
  require(x.rank() > 0 && w.rank() > 0, "it cannot multiply scalars");
  Dims a = x.rank() == 1 ? Dims{1, x.size()} : x.dims;
  Dims b = w.rank() == 1 ? Dims{w.size(), 1} : w.dims;
  if (a.back() != b.rbegin()[1])
    throw InputError(
        fmt::format("{} and {} cannot be multiplied", dims_text(x.dims), dims_text(w.dims)));
  Value y{x.type, broadcast(std::span(a).first(a.size() - 2), std::span(b).first(b.size() - 2))};
  if (x.rank() > 1) y.dims.push_back(a.rbegin()[1]);
  if (w.rank() > 1) y.dims.push_back(b.back());
  if (x.size() == 0 || w.size() == 0) return expanded({x.type, {}, {0}}, y.dims);

  // Against one matrix, a batch is just more rows.
  if (w.size() == a.back() * b.back()) {
    b = {a.back(), b.back()};
    a = {x.size() / a.back(), a.back()};
  }
  for (Dims* dims : {&a, &b})
    dims->insert(dims->begin(), std::max(a.size(), b.size()) - dims->size(), 1);
  y.values = run_product(
      step, x,
      {MatMul::op(), sizes_text(a) + ":" + sizes_text(b) + (factors.bias != nullptr ? ",bias" : ""),
       operands_of(x.values, w.values, factors.bias),
       grids_of(x, &w, factors.output, w.rank() > 1 ? w.rank() - 1 : -1)});
  return y;
}

void add_products(OpTable& table) {
  const auto factors = [](const Step& step) {
    return Factors{step.input(0), step.input(1), step.optional(2), step.node.output_grid};
  };
  table["Conv"] = {[=](const Step& step) { return just(convolve(step, factors(step), false)); }};
  table["ConvTranspose"] = {
      [=](const Step& step) { return just(convolve(step, factors(step), true)); }};
  table["MatMul"] = {
      [=](const Step& step) { return just(multiply_matrices(step, factors(step))); }};
  table["Gemm"] = {gemm};
}

}  // namespace kg::model
