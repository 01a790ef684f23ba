#include <cmath>
#include <numeric>

#include "models/ops/layout.h"
#include "models/ops/table.h"

namespace kg::model {
namespace {

using Row = std::span<const double>;
using Reduce = std::function<double(Row, const TypeTraits&)>;

// With the axes moved last, each result is of one run of elements.
Value reduced(const Step& step, const Dims& axes, Type type, const Reduce& reduce) {
  const Value& x = step.input(0);
  std::set<Index> chosen;
  for (const Index axis : axes) chosen.insert(x.axis(axis));
  Value y{type};
  Dims order;
  for (Index axis = 0; axis < x.rank(); ++axis) {
    if (!chosen.contains(axis)) order.push_back(axis);
    if (!chosen.contains(axis) || step.integer("keepdims", 1) != 0)
      y.dims.push_back(chosen.contains(axis) ? 1 : x.dims[axis]);
  }
  order.insert(order.end(), chosen.begin(), chosen.end());
  const Value rows = transposed(x, order);
  const Index length = rows.span(x.rank() - std::ssize(chosen), x.rank());
  y.values.resize(count_of(y.dims));
  for (Index i = 0; i < y.size(); ++i) {
    const double value = reduce(Row(rows.values).subspan(i * length, length), traits(x.type));
    y.values[i] = is_float(type) ? value : cast_to(type, value);
  }
  return y;
}

double sum(Row row) { return std::accumulate(row.begin(), row.end(), 0.0); }
double squares(Row row) { return std::inner_product(row.begin(), row.end(), row.begin(), 0.0); }

// The first or last position of the largest of sign * x. NaN wins.
Index position_of_extreme(Row row, double sign, bool last) {
  require(!row.empty(), "an empty axis has no extreme");
  Index best = 0;
  for (Index i = 1; i < std::ssize(row) && !std::isnan(row[best]); ++i) {
    if (std::isnan(row[i]) || sign * row[i] > sign * row[best] || (last && row[i] == row[best]))
      best = i;
  }
  return best;
}

Reduce extreme(double sign) {
  return [sign](Row row, const TypeTraits& type) {
    return !row.empty() ? row[position_of_extreme(row, sign, false)]
           : sign > 0   ? type.lowest
                        : type.highest;
  };
}

OnnxOp reduction(const Reduce& reduce) {
  return {[reduce](const Step& step) {
    Dims axes = step.integers("axes", 1);
    if (axes.empty() && step.integer("noop_with_empty_axes", 0) == 0) {
      axes.resize(step.input(0).dims.size());
      std::ranges::iota(axes, 0);
    }
    return just(reduced(step, axes, step.input(0).type, reduce));
  }};
}

OnnxOp position(double sign) {
  return {[sign](const Step& step) {
    const bool last = step.integer("select_last_index", 0) != 0;
    return just(reduced(step, {step.integer("axis", 0)}, Type::s64, [=](Row row, auto&) {
      return static_cast<double>(position_of_extreme(row, sign, last));
    }));
  }};
}

}  // namespace

void add_reductions(OpTable& table) {
  table["ReduceSum"] = reduction([](Row row, auto&) { return sum(row); });
  table["ReduceMean"] =
      reduction([](Row row, auto&) { return sum(row) / static_cast<double>(row.size()); });
  table["ReduceSumSquare"] = reduction([](Row row, auto&) { return squares(row); });
  table["ReduceL2"] = reduction([](Row row, auto&) { return std::sqrt(squares(row)); });
  table["ReduceProd"] = reduction([](Row row, auto&) {
    return std::accumulate(row.begin(), row.end(), 1.0, std::multiplies());
  });
  table["ReduceMax"] = reduction(extreme(1));
  table["ReduceMin"] = reduction(extreme(-1));
  table["ArgMax"] = position(1);
  table["ArgMin"] = position(-1);
}

}  // namespace kg::model
