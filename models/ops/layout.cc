#include "models/ops/layout.h"

#include <fmt/format.h>

#include <numeric>

#include <kernelgate/loops.h>

namespace kg::model {

Dims dense_steps(const Dims& dims) {
  Dims steps(dims.size(), 1);
  for (Index i = std::ssize(dims) - 2; i >= 0; --i) steps[i] = steps[i + 1] * dims[i + 1];
  return steps;
}

Value strided(const Value& x, Dims dims, const Dims& steps, Index first) {
  Value y{x.type, std::move(dims)};
  y.values.resize(count_of(y.dims));
  std::vector<Loop> loops(y.dims.size());
  for (std::size_t i = 0; i < loops.size(); ++i) loops[i] = {y.dims[i], {steps[i], 0}};
  each_step(fused(loops), 0, y.size(),
            [&](Index to, Index from, Index) { y.values[to] = x.values[first + from]; });
  return y;
}

Value transposed(const Value& x, const Dims& order) {
  Dims each(x.dims.size());
  std::ranges::iota(each, 0);
  if (!std::ranges::is_permutation(order, each)) {
    throw InputError(
        fmt::format("{} is no order of the axes of {}", dims_text(order), dims_text(x.dims)));
  }
  const Dims dense = dense_steps(x.dims);
  Dims dims;
  Dims steps;
  for (const Index axis : order) {
    dims.push_back(x.dims[axis]);
    steps.push_back(dense[axis]);
  }
  return strided(x, dims, steps);
}

Value with_axis_moved(const Value& x, Index from, Index to) {
  Dims order(x.dims.size());
  std::ranges::iota(order, 0);
  order.erase(order.begin() + x.axis(from));
  order.insert(order.begin() + x.axis(to), x.axis(from));
  return transposed(x, order);
}

Value reshaped(Value x, Dims dims) {
  if (count_of(dims) != x.size())
    throw InputError(
        fmt::format("{} cannot take the shape {}", dims_text(x.dims), dims_text(dims)));
  return {x.type, std::move(dims), std::move(x.values)};
}

Value expanded(const Value& x, const Dims& dims) {
  if (broadcast(x.dims, dims) != dims)
    throw InputError(
        fmt::format("{} does not broadcast to {}", dims_text(x.dims), dims_text(dims)));
  Dims steps = dense_steps(x.dims);
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i] *= x.dims[i] == 1 ? 0 : 1;
  steps.insert(steps.begin(), dims.size() - steps.size(), 0);
  return strided(x, dims, steps);
}

Value picked(const Value& x, Index axis, const Dims& indices, double fill) {
  Value y{x.type, x.dims};
  y.dims[axis] = std::ssize(indices);
  y.values.reserve(count_of(y.dims));
  const Index inner = x.span(axis + 1, x.rank());
  for (Index outer = 0, outers = x.span(0, axis); outer < outers; ++outer) {
    for (const Index index : indices) {
      if (index < 0) {
        y.values.insert(y.values.end(), inner, fill);
        continue;
      }
      const auto first = x.values.begin() + (outer * x.dims[axis] + index) * inner;
      y.values.insert(y.values.end(), first, first + inner);
    }
  }
  return y;
}

}  // namespace kg::model
