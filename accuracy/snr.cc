#include "accuracy/snr.h"

#include <cmath>

#include "kernels/given.h"

namespace kg {

double decibels(double signal, double noise) {
  return noise == 0 ? kExactDb
                    : std::fmin(std::fmax(10 * std::log10(signal / noise), -kExactDb), kExactDb);
}

bool NoiseMeter::can_afford(const Problem& problem) {
  const Signature signature = problem.signature({});
  Index elements = signature.output.size();
  for (const Operand& operand : signature.inputs) elements += operand.size();
  return elements <= Index{1} << 26;
}

NoiseMeter::NoiseMeter(const Problem& problem, const CheckOptions& options)
    : problem_(problem),
      threads_(options.threads),
      reals_(ordinary_reals(problem, Random(options.seed))),
      truth_(problem.reference({}, problem.convert(reals_, {}), {}).values) {}

double NoiseMeter::snr_db(const Candidate& candidate) const {
  const AnyVariant& variant = *candidate.variant;
  const Inputs inputs = problem_.convert(reals_, variant.numerics);
  Stage stage(variant, problem_, inputs, {.threads = threads_, .choice = candidate.choice});
  stage.run();
  const TensorView output = stage.output();
  const Quantization& q = inputs.quantization;
  double signal = 0;
  double noise = 0;
  for (Index i = 0; i < std::ssize(truth_); ++i) {
    const double r = truth_[i];
    if (!std::isfinite(r)) continue;
    const double y = (output[i] - q.output_zero) * q.output_scale;
    signal += r * r;
    noise += (y - r) * (y - r);
  }
  return decibels(signal, noise);
}

}  // namespace kg
