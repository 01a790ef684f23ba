#include "accuracy/check/test_vector.h"

#include <stdexcept>

#include "accuracy/check/judge.h"
#include "kernels/core/stored_inputs.h"

namespace kg {
namespace {

// A probe for one kind of fault may be made for the first output alone. The main ones are for all.
bool zeros_would_pass(const TestVector& test_vector, const std::vector<Operand>& outputs) {
  const std::size_t count = test_vector.probe.drift ? outputs.size() : 1;
  for (std::size_t i = 0; i < count; ++i) {
    if (is_vacuous(test_vector.expected[i], outputs[i].format,
                   test_vector.inputs.quantization.output_zero))
      return true;
  }
  return false;
}

}  // namespace

TestVector make_test_vector(const Op& op, const Problem& problem, const Numerics& numerics,
                            const Probe& probe, int round, std::uint64_t seed) {
  // A problem with very few outputs can draw only near-zero results by chance.
  constexpr Index kFewOutputs = 1024;
  const Random random =
      Random(seed).fork(op.name).fork(problem.text()).fork(probe.name).fork(round);
  const std::vector<Operand> outputs = problem.signature(numerics).outputs();
  TestVector test_vector{
      .probe = probe, .round = round, .inputs = {}, .expected = {}, .vacuous = true};
  const int attempts = outputs.front().size() <= kFewOutputs ? 8 : 1;
  for (int attempt = 0; attempt < attempts && test_vector.vacuous; ++attempt) {
    test_vector.inputs = draw_stored(problem, probe, round, numerics, random.fork(attempt));
    test_vector.expected = problem.references(probe, test_vector.inputs, numerics);
    if (test_vector.expected.size() != outputs.size())
      throw std::logic_error(std::string(op.name) +
                             " must give an expectation for each of its outputs");
    test_vector.vacuous = zeros_would_pass(test_vector, outputs);
  }
  return test_vector;
}

Inputs other_inputs(const Problem& problem, const Numerics& numerics) {
  // Not round 0, which for a user's own tensors is those tensors.
  return draw_stored(problem, problem.probes(numerics).front(), 1, numerics,
                     Random(0).fork("other inputs"));
}

}  // namespace kg
