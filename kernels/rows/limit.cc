#include "kernels/rows/limit.h"

#include <Eigen/Core>

#include <algorithm>
#include <cmath>

namespace kg {
namespace {

using Row = Eigen::ArrayXd;

// Of the reciprocal of the root, and of the product with it.
constexpr double kRoundingsOfTheScale = 2;
// A running mean of subnormals loses its updates, all in one direction. Each loses a quarter of the
// smallest number on average, of which the mean keeps a half.
constexpr double kUnderflowPerColumn = 1.0 / 8;
// A mean that is off by d standard deviations adds d^2 / 2 to the relative error of the scale. At
// the limit d is 5 sigmas, which makes 2.5 sigma^2 for each sigma; this allows for a mean twice as
// far off.
constexpr double kScaleErrorPerSquaredOffset = 10;

Row to_row(std::span<const double> values) {
  return Eigen::Map<const Row>(values.data(), std::ssize(values));
}

// The size of the summed error of rounding each term to one, or half, an ulp of their sum. Unlike
// random rounding errors it can grow with the number of terms, when they are alike or small.
double grid_error(const Row& terms, Format accumulator) {
  const double whole = ulp(accumulator, terms.sum());
  double worst = 0;
  for (const double step : {whole, whole / 2})
    worst = std::max(worst, std::abs(((terms / step).rint() * step - terms).sum()));
  return worst;
}

// Equal terms round alike, so a run of c of them counts as c^2 independent ones.
double independent_terms(const Row& outputs, double smallest) {
  std::vector<double> live;
  std::ranges::copy_if(outputs, std::back_inserter(live),
                       [&](double output) { return output >= smallest; });
  std::ranges::sort(live);
  double terms = 0;
  double run = 0;
  for (std::size_t i = 0; i < live.size(); ++i) {
    run = i > 0 && live[i] == live[i - 1] ? run + 1 : 1;
    terms += 2 * run - 1;
  }
  return terms;
}

// What rounding the exponents to a declared narrow format adds to softmax's relative error.
double narrowed_input_error(const Row& x, double highest, const Arithmetic& arithmetic) {
  const double error = narrowing_roundoff(arithmetic) * std::abs(highest);
  // Much more would let zeros pass. Inputs that are narrow already need not be rounded at all.
  constexpr double kMostOfNarrowInputs = 1.0 / 16;
  const auto fits = [&](double value) {
    return std::isnan(value) || (round_to(arithmetic.operands, value) == value &&
                                 round_to(arithmetic.intermediates, value) == value);
  };
  return error > kMostOfNarrowInputs && std::ranges::all_of(x, fits) ? kMostOfNarrowInputs : error;
}

void append(const Row& values, const Row& sigmas, bool unspecified, Expectation& expected) {
  for (Index i = 0; i < values.size(); ++i) {
    expected.values.push_back(values[i]);
    expected.sigmas.push_back(unspecified                ? kUnspecified
                              : std::isfinite(sigmas[i]) ? static_cast<float>(sigmas[i])
                                                         : 0);
  }
}

}  // namespace

void expect_softmax(std::span<const double> row, const Arithmetic& arithmetic,
                    Expectation& expected) {
  const Row x = to_row(row);
  const double highest = x.maxCoeff<Eigen::PropagateNaN>();
  if (highest == -HUGE_VAL && arithmetic.zeros_for_masked_rows)
    return append(Row::Zero(x.size()), Row::Zero(x.size()), false, expected);
  // Eigen's own exp is not exactly 0 at -Inf in every version.
  const Row terms = (x - highest).unaryExpr([](double power) { return std::exp(power); });
  const Row r = terms / terms.sum();

  const double u = unit_roundoff(arithmetic.accumulator);
  const double of_sum = std::min(
      u * (kRoundingsOfAWeight + error_growth(independent_terms(r, u), arithmetic)) +
          (r < u).select(r, 0).sum() + grid_error(terms, arithmetic.accumulator) / terms.sum(),
      kWidestSumSigma);
  const double narrowing = narrowing_roundoff(arithmetic);
  const double declared = function_sigma(arithmetic) + narrowing +
                          narrowed_input_error(x, highest, arithmetic) +
                          (arithmetic.base_2_softmax ? u * std::abs(highest) : 0);
  const double log_of_sum = highest + std::log(terms.sum());
  Row sigmas(x.size());
  for (Index i = 0; i < x.size(); ++i) {
    const double error = of_sum + declared + (u + narrowing) * (highest - x[i]);
    sigmas[i] = weight_sigma(r[i], x[i] - log_of_sum, error, 0) + narrowing_underflow(arithmetic);
  }
  // -Inf is how a mask hides an element, so it is ordinary data unless the range excludes it.
  const bool is_special =
      !std::isfinite(highest) || (arithmetic.largest_input != kNoBound && !x.allFinite());
  append(r, sigmas, arithmetic.non_finite_unspecified && is_special, expected);
}

void expect_norm(std::span<const double> row, const NormParameters& norm,
                 const Arithmetic& arithmetic, Expectation& expected) {
  const Row x = to_row(row);
  const auto count = static_cast<double>(x.size());
  const double mean = norm.centres ? x.mean() : 0;
  const Row centred = x - mean;
  const double s = 1 / std::sqrt(centred.square().mean() + norm.epsilon);
  const Row gamma = to_row(norm.gamma);
  const Row r =
      norm.centres ? Row(centred * s * gamma + to_row(norm.beta)) : Row(centred * s * gamma);

  const Format accumulator = arithmetic.accumulator;
  const double u = unit_roundoff(accumulator);
  const double narrowing = narrowing_roundoff(arithmetic);
  const double growth =
      error_growth(norm.centres ? count : static_cast<double>((x != 0).count()), arithmetic);
  double of_mean = (growth + count * kUnderflowPerColumn) * ulp(accumulator, 0);
  if (norm.centres) {
    const double of_sum = u * growth * std::sqrt(mean * mean + x.square().mean() / count) +
                          grid_error(x, accumulator) / count;
    of_mean += std::min(of_sum, kWidestSumSigma * std::sqrt(x.square().mean())) +
               u * centred.abs().maxCoeff() + narrowing * x.abs().maxCoeff();
  }
  // The root halves the relative error of all that is under it.
  const double of_squares = u * growth + grid_error(centred.square(), accumulator) * s * s / count;
  const double of_scale = u * (kRoundingsOfTheScale + std::abs(mean) * s) +
                          std::min(of_squares, kWidestSumSigma) / 2 + narrowing +
                          function_sigma(arithmetic) / 2;
  double offset = s * of_mean;
  double stretch = of_scale;
  if (expected.shift) {
    expected.shift->bounds.push_back(s * (count * u * std::abs(mean) + kLimitInSigmas * of_mean));
    stretch += kScaleErrorPerSquaredOffset * offset * offset;
    offset = u * std::abs(mean) * s;
  }
  offset += narrowing_underflow(arithmetic) * (1 + s);
  append(r, gamma.abs() * (offset + centred.abs() * s * stretch) + (u + narrowing) * r.abs(),
         arithmetic.non_finite_unspecified && !x.allFinite(), expected);
}

}  // namespace kg
