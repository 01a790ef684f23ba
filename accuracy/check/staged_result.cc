#include "accuracy/check/staged_result.h"

#include "accuracy/check/judge.h"

namespace kg {

OutputsJudgement judge_outputs(Stage& stage, const TestVector& test_vector) {
  OutputsJudgement all;
  for (std::size_t i = 0; i < stage.output_count(); ++i) {
    const Operand& output = stage.output_operand(i);
    Judgement judgement =
        judge(stage.output(i), test_vector.expected.at(i), output, stage.numerics().arithmetic);
    judgement.figures.probe = test_vector.probe.name + (i == 0 ? "" : "." + output.name);
    all.figures.push_back(judgement.figures);
    all.failures.append_range(judgement.failures);
  }
  return all;
}

std::vector<Failure> faults_after_run(Stage& stage, const TestVector& test_vector) {
  std::vector<Failure> failures = judge_outputs(stage, test_vector).failures;
  failures.append_range(stage.damage());
  return failures;
}

bool repeats(Stage& stage, const TestVector& test_vector, const FirstResult& first) {
  if (stage.digest() == first.digest) return true;
  if (stage.numerics().arithmetic.deterministic) return false;
  return !first.was_right || judge_outputs(stage, test_vector).failures.empty();
}

std::optional<Failure> stale_state(Stage& stage, const TestVector& test_vector,
                                   const FirstResult& first) {
  if (repeats(stage, test_vector, first)) return std::nullopt;
  return Failure{.kind = FailureKind::stale_state,
                 .message = "the result depends on an earlier call with other data"};
}

}  // namespace kg
