#include "accuracy/trial.h"

#include "accuracy/judge.h"

namespace kg {

Trial make_trial(const Op& op, const Problem& problem, const Numerics& numerics, const Probe& probe,
                 int round, std::uint64_t seed) {
  // A problem with very few outputs can draw only near-zero results by chance.
  constexpr int kAttempts = 8;
  const Random random =
      Random(seed).fork(op.name).fork(problem.text()).fork(probe.name).fork(round);
  Trial trial{.probe = probe, .round = round, .inputs = {}, .expected = {}, .vacuous = true};
  for (int attempt = 0; attempt < kAttempts && trial.vacuous; ++attempt) {
    trial.inputs = problem.draw(probe, round, numerics, random.fork(attempt));
    trial.expected = problem.reference(probe, trial.inputs, numerics);
    trial.vacuous =
        is_vacuous(trial.expected, numerics.output, trial.inputs.quantization.output_zero);
  }
  return trial;
}

}  // namespace kg
