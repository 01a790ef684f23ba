#include "accuracy/snr.h"

#include <cmath>

#include "kernels/given.h"

namespace kg {

double snr_db(const Problem& problem, const Candidate& candidate, const CheckOptions& options) {
  constexpr double kExact = 300;
  const AnyVariant& variant = *candidate.variant;
  const Reals reals = ordinary_reals(problem, Random(options.seed));
  const Expectation truth = problem.reference({}, problem.convert(reals, {}), {});
  const Inputs inputs = problem.convert(reals, variant.numerics);
  Stage stage(variant, problem, inputs, {.threads = options.threads, .choice = candidate.choice});
  stage.run();
  const TensorView output = stage.output();
  const Quantization& q = inputs.quantization;
  double signal = 0;
  double noise = 0;
  for (Index i = 0; i < std::ssize(truth.values); ++i) {
    const double r = truth.values[i];
    if (!std::isfinite(r)) continue;
    const double y =
        (output[truth.positions.empty() ? i : truth.positions[i]] - q.output_zero) * q.output_scale;
    signal += r * r;
    noise += (y - r) * (y - r);
  }
  // fmax also takes the NaN of an output that overflowed.
  return noise == 0 ? kExact
                    : std::fmin(std::fmax(10 * std::log10(signal / noise), -kExact), kExact);
}

}  // namespace kg
