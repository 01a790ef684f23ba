#include "suite/in_process.h"

#include <fmt/format.h>

#include <kernelgate/error.h>

#include "accuracy/check/checker.h"
#include "base/table.h"
#include "kernels/core/stored_inputs.h"
#include "kernels/sweep/edge_sweep.h"
#include "results/format/record.h"
#include "suite/serve.h"

namespace kg {
namespace {

bool passes_here(const AnyVariant& variant, const Problem& problem, const Selection& selection,
                 const CheckOptions& options) {
  const Candidate candidate{&variant, selection.candidate.value_or(0), !selection.candidate};
  std::vector<Failure> failures = check(problem, {&candidate, 1}, options).front().failures;
  for (Failure& failure : failures) {
    failure.problem = problem.text();
    fmt::print("{}\n", printable(failure.text()));
  }
  return failures.empty();
}

}  // namespace

Outcome run_in_process(const std::string& id, const Selection& selection, Index calls) {
  const auto parts = split(id, '/');
  if (parts.size() != 3)
    throw InputError(fmt::format("'{}' is not a case id, which reads op/variant/problem", id));
  const AnyVariant& variant = find_variant(parts[0], parts[1]);
  std::string obstacle = variant.target.unavailable_reason(variant.target.name);
  CheckOptions options{.seed = static_cast<std::uint64_t>(selection.seed),
                       .threads = selection.threads};
  bool passes = true;
  if (obstacle.empty() && parts[2] == kEdges) {
    if (calls > 0) throw InputError("--calls needs one shape, and not edges");
    const VariantSweep sweep = fit_sweep(designed_sweep(*variant.op, options.seed), variant);
    obstacle =
        sweep.shapes.empty() && sweep.gap.empty() ? "it declines every edge shape" : sweep.gap;
    options.stands_alone = false;
    for (const auto& [problem, role] : sweep.shapes) {
      options.is_brief = role == SweepRole::brief;
      passes &= passes_here(variant, *problem, selection, options);
    }
  } else if (obstacle.empty()) {
    const auto problem = problem_with(*variant.op, std::string(parts[2]), selection.tensors);
    obstacle = variant.declines(*problem);
    if (obstacle.empty()) passes = passes_here(variant, *problem, selection, options);
    if (obstacle.empty() && calls > 0) {
      const Inputs inputs = ordinary_inputs(*problem, variant.numerics, Random(options.seed));
      Stage(variant, *problem, inputs,
            {Placement::timed, options.threads, selection.candidate.value_or(0)})
          .time(calls);
    }
  }
  if (passes && !obstacle.empty()) {
    fmt::print("{} was not judged: {}\n", printable(id), printable(obstacle));
    return Outcome::incomplete;
  }
  fmt::print("{} {}\n", printable(id), passes ? "is within its limits." : "failed.");
  return passes ? Outcome::pass : Outcome::fail;
}

}  // namespace kg
