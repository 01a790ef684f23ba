// An output against its expectation.
#pragma once
#include <functional>
#include <optional>

#include <kernelgate/op.h>

#include "kernels/core/error_stats.h"
#include "kernels/core/failure.h"

namespace kg {

struct WrongElement {
  Index position = 0;
  double expected = 0, actual = 0;
  double limit = 0;  // On their difference.
};

struct Judgement {
  ErrorStats figures;
  // At most one for wrong values and one for misplaced NaN or Inf.
  std::vector<Failure> failures;
};

// `on_wrong`, if given, sees every wrong element.
Judgement judge(TensorView actual, const Expectation& expected, const Operand& output,
                const Arithmetic& arithmetic,
                const std::function<void(const WrongElement&)>& on_wrong = {});

// Whether an output of all zeros would pass, although it is not the right one.
bool is_vacuous(const Expectation& expected, Format format, double zero);

// The correlation of the errors with the values, each in sigmas. It is near 1 for a result that is
// too large by a factor, and near 0 for rounding to nearest. 0 where there are too few to tell.
double gain_correlation(TensorView actual, const Expectation& expected);

std::vector<Index> coordinates(Index position, const std::vector<Index>& dims);

}  // namespace kg
