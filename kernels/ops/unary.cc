#include <fmt/format.h>

#include <numbers>

#include <kernelgate/ops/elementwise.h>
#include <kernelgate/sweep.h>

#include "kernels/core/real_problem.h"
#include "kernels/probes/magnitudes.h"
#include "kernels/probes/names.h"

namespace kg {
namespace {

struct Curve {
  double value;
  double sensitivity = 0;  // x f'(x), by which a rounding of the argument shows.
  // The size of what an approximation, or the usual formula, is accurate relative to.
  double height = 0;
};

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

// A gate is x / 2 times a function that runs from 0 to 2.
double gate_height(double x) {
  constexpr double kSaturation = 8;  // Past it every formula gives x or 0.
  return std::min(std::abs(x), kSaturation) / 2;
}

// The relative sigma of a value, from the roundoff `u` and the sigma of a declared approximation.
double relative_sigma(UnaryKind kind, double u, double declared) {
  using enum UnaryKind;
  if (kind == relu) return 0;
  if (kind == quantize || kind == dequantize || kind == requantize) return u / 2;  // One product.
  constexpr double kRoundingsOfACurve = 2;  // Of its exp or erf, and of the formula around that.
  return kRoundingsOfACurve * u + declared;
}

Curve curve_at(UnaryKind kind, double x) {
  using enum UnaryKind;
  if (kind == sigmoid) return {logistic(x), x * logistic(x) * logistic(-x), 0.5};
  if (kind == tanh) return {std::tanh(x), 0, 1};
  if (kind == silu) return {x * logistic(x), x * x * logistic(x) * logistic(-x), gate_height(x)};
  if (kind == gelu) return {x / 2 * std::erfc(-x / std::numbers::sqrt2), 0, gate_height(x)};
  if (kind == gelu_tanh) {
    return {x * logistic(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi *
                         (x + 0.044715 * x * x * x)),
            0, gate_height(x)};
  }
  return {kind == relu && x < 0 ? 0 : x};
}

class UnaryProblem final : public RealProblem {
 public:
  UnaryProblem(UnaryKind kind, Index count) : kind_(kind), shape_{count} {}

  std::string text() const override { return std::to_string(shape_.count); }
  const void* shape() const override { return &shape_; }
  Signature signature(const Numerics& numerics) const override {
    return {{{"x", numerics.input, {shape_.count}}}, {"y", numerics.output, {shape_.count}}};
  }
  std::vector<std::string> simpler() const override {
    return smaller_shapes({shape_.count}, sizes_text);
  }
  std::vector<NamedSize> sizes() const override { return {{"count", shape_.count, kLongestAxis}}; }
  std::string resized(std::span<const Index> values) const override { return sizes_text(values); }

 private:
  bool is_elementwise() const override { return true; }
  bool has_one_multiplier() const override { return kind_ == UnaryKind::requantize; }

  std::vector<Probe> float_probes() const override {
    return {{kNormalProbe, true}, {kWideProbe, true}, {kEveryMagnitudeProbe}, {kNonFiniteProbe}};
  }

  double value(const Draw& draw, std::size_t input, const Random& random, Index i) const override {
    if (draw.probe != kWideProbe) return RealProblem::value(draw, input, random, i);
    return wide_value(random, i);
  }

  Expectation expect(const Reals& inputs, const Arithmetic& arithmetic) const override {
    using enum UnaryKind;
    // A narrowed operand shows only through the curve's slope, and so not where that is flat.
    const double of_operand = narrowing_roundoff({.operands = arithmetic.operands});
    const double u = unit_roundoff(arithmetic.accumulator) +
                     narrowing_roundoff({.intermediates = arithmetic.intermediates});
    const double declared = function_sigma(arithmetic);
    const bool is_gate = kind_ == silu || kind_ == gelu || kind_ == gelu_tanh;
    // 1 + erf cancels for negative x, and everyone computes it so.
    const double of_height = declared + (kind_ == gelu || kind_ == gelu_tanh ? u : 0);
    const double of_value = relative_sigma(kind_, u, declared);
    Expectation expected;
    for (const double x : inputs[0]) {
      const Curve curve = curve_at(kind_, x);
      const double sensitivity = std::isfinite(curve.sensitivity) ? std::abs(curve.sensitivity) : 0;
      // A gate that underflows is still multiplied by x, until its exp is zero in fp32.
      constexpr double kExpIsZero = 128;
      const double underflow =
          narrowing_underflow(arithmetic) +
          (is_gate ? std::min(std::abs(x), kExpIsZero) * traits(f32).smallest_normal : 0);
      const double moved =
          of_operand == 0 ? 0 : std::abs(curve_at(kind_, x * (1 + of_operand)).value - curve.value);
      add_output(curve.value,
                 of_value * std::abs(curve.value) + u * sensitivity + of_height * curve.height +
                     underflow + moved,
                 std::isfinite(x), arithmetic, expected);
      // The textbook formulas give NaN at -Inf, and x (1 + erf) overflows before it is halved.
      const bool overflows =
          kind_ >= gelu && is_gate && std::isfinite(x) && x > traits(f32).highest / 2;
      if ((is_gate && x == -HUGE_VAL) || overflows) expected.sigmas.back() = kUnspecified;
    }
    return expected;
  }

  UnaryKind kind_;
  UnaryShape shape_;
};

std::vector<std::string> edges(std::uint64_t seed) {
  Levels counts = varied(around_powers_of_two(128, 16384), seed);
  for (Index count = 1; count <= 70; ++count) counts.push_back(count);
  counts.push_back(65536 + Random(seed).between(0, 1, 63));
  std::vector<std::string> texts;
  for (const Index count : counts) texts.push_back(std::to_string(count));
  return texts;
}

std::vector<Edge> further_edges(std::uint64_t seed) { return long_axes(Relu::op(), {"1"}, seed); }

template <UnaryKind kKind>
std::unique_ptr<Problem> parse(Descriptor& descriptor, Index batch) {
  std::vector<Index> sizes = parse_sizes(descriptor.body(), "each size");
  if (batch != 0 && sizes.size() > 1) sizes.front() = batch;
  return std::make_unique<UnaryProblem>(
      kKind, parse_integer(std::to_string(product(sizes)), "the number of elements"));
}

}  // namespace

const Op& unary_op(UnaryKind kind) {
  static constexpr auto kOps = []<std::size_t... kKinds>(std::index_sequence<kKinds...>) {
    return std::array{Op{.name = names_of(UnaryKind{})[kKinds],
                         .parse = parse<static_cast<UnaryKind>(kKinds)>,
                         .edges = edges,
                         .further_edges = further_edges}...};
  }(std::make_index_sequence<names_of(UnaryKind{}).size()>());
  return kOps.at(static_cast<std::size_t>(kind));
}

}  // namespace kg
