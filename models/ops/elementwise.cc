#include <kernelgate/ops/elementwise.h>

#include <cmath>

#include "models/ops/grids.h"
#include "models/ops/layout.h"
#include "models/ops/table.h"

namespace kg::model {
namespace {

using Unary = std::function<double(double)>;
using Binary = double (*)(double, double);

double truth(bool holds) { return holds ? 1 : 0; }
double smaller(double a, double b) { return std::isnan(b) || b < a ? b : a; }
double larger(double a, double b) { return std::isnan(b) || b > a ? b : a; }

// Floats stay in fp64.
Value typed(Value x, Type type) {
  x.type = type;
  if (is_float(type)) return x;
  for (double& value : x.values) value = cast_to(type, value);
  return x;
}

Results mapped(const Step& step, const Unary& function, std::optional<Type> type = {}) {
  const Value& x = step.input(0);
  Value y{x.type, x.dims, x.values};
  std::ranges::transform(y.values, y.values.begin(), function);
  return just(typed(std::move(y), type.value_or(x.type)));
}

Results activated(const Step& step, UnaryKind kind) {
  const Value& x = step.input(0);
  if (!is_float(x.type) || x.size() == 0)
    return mapped(step, [](double v) { return larger(v, 0); });
  return just(
      {x.type, x.dims, step.kernels({unary_op(kind), std::to_string(x.size()), {x.values}})});
}

Results folded(const Step& step, Binary combine, std::optional<Type> type = {}) {
  if (step.integer("broadcast", 0) != 0 && step.has("axis"))
    throw Unsupported("broadcasting from an axis, as before opset 7, is not supported");
  Value y{step.input(0).type, step.input(0).dims, step.input(0).values};
  for (std::size_t i = 1; i < step.inputs.size(); ++i) y = zipped(y, step.input(i), combine);
  return just(typed(std::move(y), type.value_or(step.input(0).type)));
}

Results on_kernel(const Step& step, const Op& op, Binary combine) {
  if (step.inputs.size() != 2 || step.has("axis")) return folded(step, combine);
  const Value* a = &step.input(0);
  const Value* b = &step.input(1);
  const Dims dims = broadcast(a->dims, b->dims);
  if (!is_float(a->type) || count_of(dims) == 0 || dims.size() > kMostDimensions)
    return folded(step, combine);
  // Libraries broadcast only their second operand.
  if (a->size() < b->size()) std::swap(a, b);
  const auto text = [](const Value& x) { return x.dims.empty() ? "1" : sizes_text(x.dims); };
  return just({a->type, dims,
               step.kernels({op,
                             text(*a) + ":" + text(*b),
                             {a->values, b->values},
                             grids_of(*a, b, step.node.output_grid)})});
}

void add_functions(OpTable& table) {
  const std::map<std::string, Unary> functions{
      {"Abs", [](double x) { return std::abs(x); }},
      {"Ceil", [](double x) { return std::ceil(x); }},
      {"Cos", [](double x) { return std::cos(x); }},
      {"Erf", [](double x) { return std::erf(x); }},
      {"Exp", [](double x) { return std::exp(x); }},
      {"Floor", [](double x) { return std::floor(x); }},
      {"HardSwish", [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); }},
      {"Log", [](double x) { return std::log(x); }},
      {"Neg", [](double x) { return -x; }},
      {"Not", [](double x) { return truth(x == 0); }},
      {"Reciprocal", [](double x) { return 1 / x; }},
      {"Round", [](double x) { return std::nearbyint(x); }},
      {"Sign", [](double x) { return x > 0   ? 1
                                     : x < 0 ? -1
                                             : x; }},
      {"Sin", [](double x) { return std::sin(x); }},
      {"Softplus", [](double x) { return larger(x, 0) + std::log1p(std::exp(-std::abs(x))); }},
      {"Sqrt", [](double x) { return std::sqrt(x); }}};
  for (const auto& entry : functions)
    table[entry.first] = {[f = entry.second](const Step& step) { return mapped(step, f); }};
  table["IsNaN"] = {[](const Step& step) {
    return mapped(step, [](double x) { return truth(std::isnan(x)); }, Type::boolean);
  }};
}

void add_activations(OpTable& table) {
  table["Relu"] = {[](const Step& step) { return activated(step, UnaryKind::relu); }, true};
  table["Sigmoid"] = {[](const Step& step) { return activated(step, UnaryKind::sigmoid); }};
  table["Tanh"] = {[](const Step& step) { return activated(step, UnaryKind::tanh); }};
  table["Gelu"] = {[](const Step& step) {
    return activated(
        step, step.text("approximate", "") == "tanh" ? UnaryKind::gelu_tanh : UnaryKind::gelu);
  }};
  table["Swish"] = {[](const Step& step) {
    const double alpha = step.number("alpha", 1);
    return alpha == 1 ? activated(step, UnaryKind::silu)
                      : mapped(step, [=](double x) { return x / (1 + std::exp(-alpha * x)); });
  }};
  table["LeakyRelu"] = {[](const Step& step) {
    return mapped(
        step, [alpha = step.number("alpha", 0.01F)](double x) { return x < 0 ? alpha * x : x; });
  }};
  table["Elu"] = {[](const Step& step) {
    return mapped(step, [alpha = step.number("alpha", 1)](double x) {
      return x < 0 ? alpha * std::expm1(x) : x;
    });
  }};
  table["HardSigmoid"] = {[](const Step& step) {
    return mapped(step, [alpha = step.number("alpha", 0.2F), beta = step.number("beta", 0.5)](
                            double x) { return std::clamp(alpha * x + beta, 0.0, 1.0); });
  }};
  table["PRelu"] = {[](const Step& step) {
    const Value& x = step.input(0);
    Value slope = step.input(1);
    // Before opset 7, a list of slopes is by channel.
    if (step.node.opset < 7 && slope.rank() == 1 && x.rank() > 1)
      slope.dims.resize(x.rank() - 1, 1);
    return just(
        typed(zipped(x, slope, [](double a, double b) { return a < 0 ? a * b : a; }), x.type));
  }};
  table["Clip"] = {[](const Step& step) {
    return mapped(step, [lowest = step.scalar(1, step.number("min", -HUGE_VAL)),
                         highest = step.scalar(2, step.number("max", HUGE_VAL))](double x) {
      return smaller(larger(x, lowest), highest);
    });
  }};
}

void add_arithmetic(OpTable& table) {
  const Binary sum = [](double a, double b) { return a + b; };
  table["Add"] = table["Sum"] = {[=](const Step& step) { return on_kernel(step, Add::op(), sum); }};
  table["Mul"] = {[](const Step& step) {
    return on_kernel(step, Multiply::op(), [](double a, double b) { return a * b; });
  }};
  const std::map<std::string, Binary> operations{
      {"Sub", [](double a, double b) { return a - b; }},
      {"Div", [](double a, double b) { return a / b; }},
      {"Pow", [](double a, double b) { return std::pow(a, b); }},
      {"Min", smaller},
      {"Max", larger},
      {"And", smaller},
      {"Or", larger}};
  for (const auto& entry : operations)
    table[entry.first] = {[f = entry.second](const Step& step) { return folded(step, f); }};
  table["Mod"] = {[](const Step& step) {
    if (step.integer("fmod", 0) != 0)
      return folded(step, [](double a, double b) { return std::fmod(a, b); });
    return folded(step, [](double a, double b) { return a - b * std::floor(a / b); });
  }};
}

void add_logic(OpTable& table) {
  const std::map<std::string, Binary> comparisons{
      {"Equal", [](double a, double b) { return truth(a == b); }},
      {"Xor", [](double a, double b) { return truth(a != b); }},
      {"Less", [](double a, double b) { return truth(a < b); }},
      {"LessOrEqual", [](double a, double b) { return truth(a <= b); }},
      {"Greater", [](double a, double b) { return truth(a > b); }},
      {"GreaterOrEqual", [](double a, double b) { return truth(a >= b); }}};
  for (const auto& entry : comparisons)
    table[entry.first] = {
        [f = entry.second](const Step& step) { return folded(step, f, Type::boolean); }};
  table["Where"] = {[](const Step& step) {
    const Dims dims =
        broadcast(step.input(0).dims, broadcast(step.input(1).dims, step.input(2).dims));
    const Value condition = expanded(step.input(0), dims);
    const Value otherwise = expanded(step.input(2), dims);
    Value y = expanded(step.input(1), dims);
    for (Index i = 0; i < y.size(); ++i) {
      if (condition.values[i] == 0) y.values[i] = otherwise.values[i];
    }
    return just(std::move(y));
  }};
}

// A cast to a float type that is no narrower keeps the fp64 values.
Results cast(const Step& step, Type type) {
  const Type from = step.input(0).type;
  const bool keeps =
      is_float(from) && is_float(type) && (from == type || traits(from).bytes < traits(type).bytes);
  return mapped(step, [=](double x) { return keeps ? x : cast_to(type, x); }, type);
}

}  // namespace

void add_elementwise_ops(OpTable& table) {
  add_functions(table);
  add_activations(table);
  add_arithmetic(table);
  add_logic(table);
  table["Cast"] = {
      [](const Step& step) { return cast(step, type_numbered(step.integer("to", 0))); }};
  table["CastLike"] = {[](const Step& step) { return cast(step, step.input(1).type); }};
}

}  // namespace kg::model
