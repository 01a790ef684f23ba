// The fp64 result of one row, and the error that a correct kernel may add to it. Both functions
// append the row to `expected`. docs/accuracy.md gives the formulas.
#pragma once
#include <span>

#include <kernelgate/arithmetic.h>
#include <kernelgate/expectation.h>

namespace kg {

// Of each weight of a softmax: its exp, the reciprocal of the sum, and their product.
inline constexpr double kRoundingsOfAWeight = 3;

// The sigma of a softmax's weight, whose score has the sigma `error`. The highest score's is
// `top_error`. Scores that are off by much can change places, which no slope shows.
inline double weight_sigma(double weight, double log_weight, double error, double top_error) {
  constexpr double kMostLinearError = 0.25;
  if (error + top_error < kMostLinearError) return weight * error;
  const double most = std::exp(std::min(log_weight + kLimitInSigmas * (error + top_error), 0.0));
  return std::max(weight, most) * std::min(error, 1.0);
}

void expect_softmax(std::span<const double> row, const Arithmetic& arithmetic,
                    Expectation& expected);

struct NormParameters {
  bool centres;  // Layer norm does; RMS norm does not, and has no beta.
  double epsilon;
  std::vector<double> gamma, beta;
};

// If `expected` has a shift, the row's bound is appended too.
void expect_norm(std::span<const double> row, const NormParameters& norm,
                 const Arithmetic& arithmetic, Expectation& expected);

}  // namespace kg
