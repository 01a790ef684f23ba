#include "accuracy/apply.h"

#include "accuracy/judge.h"
#include "kernels/given.h"

namespace kg {
namespace {

Tensor copy_of(TensorView view) {
  Tensor copy(view.format, view.size);
  std::ranges::copy(view.bytes(), copy.address(0));
  return copy;
}

}  // namespace

Tensor apply(const Candidate& candidate, const Problem& problem, const Inputs& inputs,
             int threads) {
  Stage stage(*candidate.variant, problem, inputs,
              {.threads = threads, .choice = candidate.choice});
  stage.run();
  return copy_of(stage.output());
}

Applied apply_and_judge(const Candidate& candidate, const Problem& problem, Trial& trial,
                        int threads) {
  const Numerics& numerics = candidate.variant->numerics;
  const Operand output = problem.signature(numerics).output;
  // Other data come first, so that a kernel which remembers them cannot be right by chance.
  Stage stage(*candidate.variant, problem, trial.inputs,
              {.threads = threads, .choice = candidate.choice});
  stage.run_on_other_data();
  stage.run(kOtherPoison);
  Applied applied{.output = apply(candidate, problem, trial.inputs, threads)};
  trial.probe = {kGivenProbe};
  trial.expected = problem.reference({}, trial.inputs, numerics);
  applied.ideal = Tensor::generate(output.format, output.size(),
                                   [&](Index i) { return trial.expected.values[i]; });
  const Judgement usual = judge(applied.output.view(), trial.expected, output, numerics.arithmetic);
  applied.figures = usual.figures;
  applied.figures.probe = kGivenProbe;

  std::vector<Failure> failures = stage.damage();
  if (!usual.failures.empty()) {
    trial.expected = problem.reference(trial.probe, trial.inputs, numerics);
    std::ranges::move(
        judge(applied.output.view(), trial.expected, output, numerics.arithmetic).failures,
        std::back_inserter(failures));
  }
  const bool repeats =
      numerics.arithmetic.deterministic
          ? std::ranges::equal(stage.output().bytes(), applied.output.view().bytes())
          : judge(stage.output(), problem.reference(trial.probe, trial.inputs, numerics), output,
                  numerics.arithmetic)
                .failures.empty();
  if (!repeats && failures.empty()) {
    failures.push_back({.kind = FailureKind::stale_state,
                        .message = "two runs on the same inputs gave other results"});
  }
  for (Failure& failure : failures) failure.probe = kGivenProbe;
  if (!usual.failures.empty() || !failures.empty())
    applied.failures = check(problem, {&candidate, 1}, {.threads = threads, .stands_alone = false})
                           .front()
                           .failures;
  // A fault of the probes is this layer's only if it shows here too.
  applied.failures.insert(applied.failures.begin(), failures.begin(), failures.end());
  return applied;
}

}  // namespace kg
