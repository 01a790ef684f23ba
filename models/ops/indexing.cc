// Ops that choose or reorder elements.
#include <fmt/format.h>

#include <numeric>

#include <kernelgate/ops/movement.h>

#include "models/ops/layout.h"
#include "models/ops/table.h"

namespace kg::model {
namespace {

constexpr std::size_t kMostConcatenated = 64;

Dims counting(Index count, Index first = 0) {
  Dims all(count_of(std::array{count}));
  std::ranges::iota(all, first);
  return all;
}

Index wrapped(Index index, Index size) {
  if (index < -size || index >= size)
    throw InputError(fmt::format("the index {} is outside an axis of {}", index, size));
  return index < 0 ? index + size : index;
}

Results transpose(const Step& step) {
  const Value& x = step.input(0);
  Dims order = step.integers("perm");
  for (Index axis = x.rank() - 1; axis >= 0 && !step.has("perm"); --axis) order.push_back(axis);
  Value y = transposed(x, order);
  if (is_float(x.type) && x.size() > 1 && x.dims.size() <= kMostDimensions) {
    y.values = step.kernels(
        {Permute::op(), sizes_text(x.dims) + ",order=" + sizes_text(order), {x.values}});
  }
  return just(std::move(y));
}

Results concat(const Step& step) {
  const Value& first = step.input(0);
  const Index axis = first.axis(step.integer("axis", 1));
  const Index outer = first.span(0, axis);
  Value y{first.type, first.dims};
  y.dims[axis] = 0;
  Reals parts;
  std::string text;
  for (std::size_t i = 0; i < step.inputs.size(); ++i) {
    const Value& x = step.input(i);
    if (x.rank() == y.rank()) y.dims[axis] += x.dims[axis];
    Dims others = x.dims;
    if (x.rank() == y.rank()) others[axis] = y.dims[axis];
    if (others != y.dims)
      throw InputError(
          fmt::format("{} and {} cannot be joined", dims_text(first.dims), dims_text(x.dims)));
    count_of(y.dims);
    if (x.size() == 0) continue;
    parts.push_back(x.values);
    text += fmt::format("{}{}x{}", text.empty() ? "" : ":", outer, x.size() / outer);
  }
  if (is_float(y.type) && !parts.empty() && parts.size() <= kMostConcatenated) {
    y.values = step.kernels({Concat::op(), text, std::move(parts)});
    return just(std::move(y));
  }
  for (Index row = 0; row < outer; ++row) {
    for (const auto& part : parts) {
      const Index width = std::ssize(part) / outer;
      y.values.insert(y.values.end(), part.begin() + row * width, part.begin() + (row + 1) * width);
    }
  }
  return just(std::move(y));
}

Results slice(const Step& step) {
  const Value& x = step.input(0);
  const Dims starts = step.integers("starts", 1);
  const Dims ends = step.integers("ends", 2);
  Dims axes = step.integers("axes", 3);
  Dims strides = step.integers("steps", 4);
  if (axes.empty()) axes = counting(std::ssize(starts));
  if (strides.empty()) strides.assign(starts.size(), 1);
  require(ends.size() == starts.size() && axes.size() == starts.size() &&
              strides.size() == starts.size(),
          "starts, ends, axes and steps must be equally many");
  Dims dims = x.dims;
  Dims steps = dense_steps(dims);
  Index first = 0;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    require(strides[i] != 0, "a step is 0");
    const Index axis = x.axis(axes[i]);
    const Index size = dims[axis];
    if (size == 0) continue;
    const Index stride = std::clamp(strides[i], -size, size);
    const auto bound = [&](Index at, Index lowest) {
      return std::clamp(at < 0 ? at + size : at, lowest, stride < 0 ? size - 1 : size);
    };
    const Index start = bound(starts[i], 0);
    const Index distance = (bound(ends[i], stride < 0 ? -1 : 0) - start) * (stride < 0 ? -1 : 1);
    dims[axis] = divide_up(std::max<Index>(distance, 0), std::abs(stride));
    first += start * steps[axis];
    steps[axis] *= dims[axis] > 1 ? stride : 1;
  }
  return just(strided(x, dims, steps, first));
}

Results split(const Step& step) {
  const Value& x = step.input(0);
  const Index axis = x.axis(step.integer("axis", 0));
  const Index parts = std::ssize(step.node.outputs);
  const Dims sizes = step.integers("split", 1);
  require(sizes.empty() || std::ssize(sizes) == parts, "it needs a size for each output");
  Results results;
  Index first = 0;
  for (Index i = 0; i < parts; ++i) {
    const Index left = x.dims[axis] - first;
    const Index size = sizes.empty() ? std::min(divide_up(x.dims[axis], parts), left) : sizes[i];
    require(size <= left && (i + 1 < parts || size == left), "its sizes do not add up to the axis");
    results.push_back(picked(x, axis, counting(size, first)));
    first += size;
  }
  return results;
}

Results gather(const Step& step) {
  const Value& x = step.input(0);
  const Index axis = x.axis(step.integer("axis", 0));
  Dims indices = step.input(1).integers();
  for (Index& index : indices) index = wrapped(index, x.dims[axis]);
  Dims dims = x.dims;
  dims.insert(dims.erase(dims.begin() + axis), step.input(1).dims.begin(),
              step.input(1).dims.end());
  return just(reshaped(picked(x, axis, indices), dims));
}

Results gather_elements(const Step& step) {
  const Value& x = step.input(0);
  const Value& at = step.input(1);
  const Index axis = x.axis(step.integer("axis", 0));
  require(at.rank() == x.rank(), "the indices must have the rank of the data");
  const Dims indices = at.integers();
  const Dims steps = dense_steps(x.dims);
  Value y{x.type, at.dims};
  for (Index i = 0; i < at.size(); ++i) {
    Index source = 0;
    for (Index dim = x.rank() - 1, rest = i; dim >= 0; rest /= at.dims[dim--])
      source += steps[dim] * wrapped(dim == axis ? indices[i] : rest % at.dims[dim], x.dims[dim]);
    y.values.push_back(x.values[source]);
  }
  return just(std::move(y));
}

Results tile(const Step& step) {
  Value y = step.input(0);
  const Dims repeats = step.input(1).integers();
  require(repeats.size() == y.dims.size(), "it needs a count for each axis");
  for (Index axis = 0; axis < y.rank(); ++axis) {
    Dims indices = counting(count_of(std::array{y.dims[axis], repeats[axis]}));
    for (Index& index : indices) index %= y.dims[axis];
    y = picked(y, axis, indices);
  }
  return just(std::move(y));
}

Index padded_source(const std::string& mode, Index at, Index size) {
  if (at >= 0 && at < size) return at;
  if (mode == "constant" || size == 0) return -1;
  if (mode == "edge" || size == 1) return std::clamp<Index>(at, 0, size - 1);
  require(mode == "wrap" || mode == "reflect", "its mode is unknown");
  const Index period = mode == "wrap" ? size : 2 * size - 2;
  const Index phase = (at % period + period) % period;
  return phase < size ? phase : period - phase;
}

Results pad(const Step& step) {
  Value y = step.input(0);
  const Dims pads = step.integers("pads", 1);
  const Dims axes = step.optional(3) != nullptr ? step.input(3).integers() : counting(y.rank());
  require(pads.size() == 2 * axes.size(), "it needs two pads for each axis");
  const std::string mode = step.text("mode", "constant");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index axis = y.axis(axes[i]);
    Dims indices = counting(y.dims[axis] + pads[i] + pads[axes.size() + i], -pads[i]);
    for (Index& index : indices) index = padded_source(mode, index, y.dims[axis]);
    y = picked(y, axis, indices, step.scalar(2, step.number("value", 0)));
  }
  return just(std::move(y));
}

Results trilu(const Step& step) {
  Value y = reshaped(step.input(0), step.input(0).dims);
  const Index rows = y.dims[y.axis(-2)];
  const Index columns = y.dims.back();
  const double diagonal = step.scalar(1, 0);
  const double side = step.integer("upper", 1) != 0 ? 1 : -1;
  for (Index i = 0; i < y.size(); ++i) {
    const Index offset = i % columns - i / columns % rows;
    if (side * (static_cast<double>(offset) - diagonal) < 0) y.values[i] = 0;
  }
  return just(std::move(y));
}

}  // namespace

void add_indexing_ops(OpTable& table) {
  table["Transpose"] = {transpose, true};
  table["Concat"] = {concat};
  table["Slice"] = {slice, true};
  table["Split"] = {split, true};
  table["Gather"] = {gather, true};
  table["GatherElements"] = {gather_elements, true};
  table["Tile"] = {tile, true};
  table["Pad"] = {pad};
  table["Trilu"] = {trilu};
}

}  // namespace kg::model
