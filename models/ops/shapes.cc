// Ops that make, read or change a shape.
#include <cmath>

#include "models/ops/layout.h"
#include "models/ops/table.h"

namespace kg::model {
namespace {

Results constant(const Step& step) {
  require(step.node.attributes.size() == 1, "it needs exactly one value");
  const auto& [name, attribute] = *step.node.attributes.begin();
  if (attribute.tensor) return just(*attribute.tensor);
  const bool is_integer = name.starts_with("value_int");
  if (!is_integer && !name.starts_with("value_float"))
    throw Unsupported(name + " is not supported");
  return just({is_integer ? Type::s64 : Type::f32,
               name.ends_with('s') ? Dims{std::ssize(attribute.numbers)} : Dims(),
               attribute.numbers});
}

Results constant_of_shape(const Step& step) {
  const Shared given = step.has("value") ? step.node.attributes.at("value").tensor : nullptr;
  return just(
      expanded(given ? reshaped(*given, {}) : Value{.values = {0}}, step.input(0).integers()));
}

Results range(const Step& step) {
  const double start = step.scalar(0);
  const double delta = step.scalar(2);
  require(delta != 0, "its step is 0");
  Value y{step.input(0).type,
          Value{.values = {std::fmax(std::ceil((step.scalar(1) - start) / delta), 0)}}.integers()};
  y.values.resize(count_of(y.dims));
  for (Index i = 0; i < y.size(); ++i) y.values[i] = start + static_cast<double>(i) * delta;
  return just(std::move(y));
}

Results shape(const Step& step) {
  const Value& x = step.input(0);
  const auto bound = [&](const char* name, Index otherwise) {
    const Index axis = step.integer(name, otherwise);
    return std::clamp<Index>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  const Index first = bound("start", 0);
  const Index end = std::max(first, bound("end", x.rank()));
  return just({Type::s64, {end - first}, {x.dims.begin() + first, x.dims.begin() + end}});
}

Results reshape(const Step& step) {
  const Value& x = step.input(0);
  Dims dims = step.integers("shape", 1);
  for (Index i = 0; i < std::ssize(dims) && step.integer("allowzero", 0) == 0; ++i) {
    if (dims[i] == 0) dims[i] = x.dims[x.axis(i)];
  }
  if (const auto rest = std::ranges::find(dims, -1); rest != dims.end()) {
    *rest = 1;
    *rest = x.size() / std::max<Index>(count_of(dims), 1);
  }
  return just(reshaped(x, dims));
}

Results flatten(const Step& step) {
  const Value& x = step.input(0);
  const Index stated = step.integer("axis", 1);
  const Index axis = x.axis(stated, stated < 0 ? 0 : 1);
  return just(reshaped(x, {x.span(0, axis), x.span(axis, x.rank())}));
}

Results squeeze(const Step& step) {
  const Value& x = step.input(0);
  std::set<Index> axes;
  for (const Index axis : step.integers("axes", 1)) axes.insert(x.axis(axis));
  Dims dims;
  for (Index axis = 0; axis < x.rank(); ++axis) {
    if (axes.empty() ? x.dims[axis] != 1 : !axes.contains(axis)) dims.push_back(x.dims[axis]);
  }
  return just(reshaped(x, dims));
}

Results unsqueeze(const Step& step) {
  const Value& x = step.input(0);
  const Dims stated = step.integers("axes", 1);
  std::set<Index> axes;
  for (const Index axis : stated)
    require(axes.insert(x.axis(axis, std::ssize(stated))).second, "an axis repeats");
  Dims dims = x.dims;
  for (const Index axis : axes) dims.insert(dims.begin() + axis, 1);
  return just(reshaped(x, dims));
}

Results dropout(const Step& step) {
  if (step.scalar(2, 0) != 0 && step.scalar(1, 0.5) != 0)
    throw Unsupported("training is not supported");
  Results results = just(step.input(0));
  if (step.wants_output(1))
    results.push_back(expanded({Type::boolean, {}, {1}}, step.input(0).dims));
  return results;
}

}  // namespace

void add_shape_ops(OpTable& table) {
  table["Constant"] = {constant};
  table["ConstantOfShape"] = {constant_of_shape};
  table["Range"] = {range};
  table["Shape"] = {shape};
  table["Size"] = {[](const Step& step) {
    return just({Type::s64, {}, {static_cast<double>(step.input(0).size())}});
  }};
  table["Identity"] = {[](const Step& step) { return just(step.input(0)); }, true};
  table["Dropout"] = {dropout, true};
  table["Reshape"] = {reshape, true};
  table["Flatten"] = {flatten, true};
  table["Squeeze"] = {squeeze, true};
  table["Unsqueeze"] = {unsqueeze, true};
  table["Expand"] = {[](const Step& step) {
                       return just(expanded(
                           step.input(0), broadcast(step.input(0).dims, step.input(1).integers())));
                     },
                     true};
}

}  // namespace kg::model
