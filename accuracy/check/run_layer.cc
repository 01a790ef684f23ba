#include "accuracy/check/run_layer.h"

#include <kernelgate/encoding.h>

#include "kernels/core/user_inputs.h"

namespace kg {
namespace {

Tensor copy_of(TensorView view) {
  Tensor copy(view.format, view.size);
  std::ranges::copy(view.bytes(), copy.address(0));
  return copy;
}

}  // namespace

Tensor run_layer(const Candidate& candidate, const Problem& problem, const Inputs& inputs,
                 int threads) {
  Stage stage(*candidate.variant, problem, inputs,
              {.threads = threads, .choice = candidate.choice});
  stage.run();
  return copy_of(stage.output());
}

LayerResult run_and_judge_layer(const Candidate& candidate, const Problem& problem,
                                TestVector& test_vector, int threads) {
  const Numerics& numerics = candidate.variant->numerics;
  const StageOptions options{.threads = threads, .choice = candidate.choice};
  // Other data come first, so that a kernel which remembers them cannot be right by chance.
  Stage after_other(*candidate.variant, problem, test_vector.inputs, options);
  after_other.run_after(other_inputs(problem, numerics), kOtherPoison);
  Stage stage(*candidate.variant, problem, test_vector.inputs, options);
  stage.run();

  test_vector.probe = user_inputs_probe();
  test_vector.expected = problem.references({}, test_vector.inputs, numerics);
  const OutputsJudgement usual = judge_outputs(stage, test_vector);
  const Operand& output = stage.output_operand(0);
  LayerResult applied{.output = copy_of(stage.output()),
                      .ideal = Encoding{output.format}.encode(test_vector.expected.front().values),
                      .figures = usual.figures.front()};

  if (!usual.failures.empty() || !numerics.arithmetic.deterministic)
    test_vector.expected = problem.references(test_vector.probe, test_vector.inputs, numerics);
  std::vector<Failure> failures = after_other.damage();
  if (!usual.failures.empty()) failures.append_range(judge_outputs(stage, test_vector).failures);
  if (failures.empty()) {
    if (const auto stale = stale_state(after_other, test_vector, {stage.digest(), true}))
      failures.push_back(*stale);
  }
  for (Failure& failure : failures) failure.probe = kUserInputsProbe;
  if (!usual.failures.empty() || !failures.empty())
    applied.failures = check(problem, {&candidate, 1}, {.threads = threads, .stands_alone = false})
                           .front()
                           .failures;
  // A fault of the probes is this layer's only if it shows here too.
  applied.failures.insert(applied.failures.begin(), failures.begin(), failures.end());
  return applied;
}

}  // namespace kg
