#include "accuracy/check/snr.h"

#include <cmath>

#include "kernels/core/stored_inputs.h"
#include "kernels/core/user_inputs.h"

namespace kg {

double SignalAndNoise::decibels() const {
  if (noise_ == 0) return kExactDb;
  return std::fmin(std::fmax(10 * std::log10(signal_ / noise_), -kExactDb), kExactDb);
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
  const Inputs inputs =
      with_blocks(problem_, variant.numerics, problem_.convert(reals_, variant.numerics));
  Stage stage(variant, problem_, inputs, {.threads = threads_, .choice = candidate.choice});
  stage.run();
  const TensorView output = stage.output();
  const Quantization& q = inputs.quantization;
  SignalAndNoise powers;
  for (Index i = 0; i < std::ssize(truth_); ++i) {
    // A variant may declare that it gives anything there.
    if (std::isfinite(truth_[i]))
      powers.add((output[i] - q.output_zero) * q.output_scale, truth_[i]);
  }
  return powers.decibels();
}

}  // namespace kg
