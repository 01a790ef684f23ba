#include "driver/plan/completeness.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <kernelgate/target.h>

namespace kg {
namespace {

std::string why_nothing_runs(const Plan& plan) {
  if (!plan.cases.empty()) {
    const Record& first = plan.cases.front().record;
    return fmt::format("nothing ran: every selected case is declined or unavailable ({}: {})",
                       first.id(), first.reason);
  }
  const Scope& scope = plan.scope;
  return fmt::format(
      "nothing ran: no case matches the selection (ops: {}; variants: {}; workloads: {})",
      scope.ops.empty() ? "all" : fmt::format("{}", fmt::join(scope.ops, ", ")),
      scope.variants.empty() ? "all" : scope.variants,
      scope.workloads.empty() ? "none" : fmt::format("{}", fmt::join(scope.workloads, ", ")));
}

std::string why_not_run(const Plan& plan, const std::string& target) {
  bool selected = false;
  for (const Case& test_case : plan.cases) {
    if (lower_case(test_case.record.target) == target && !test_case.members.empty()) return "";
    selected |= lower_case(test_case.record.target) == target;
  }
  // A suite that was not chosen may have it.
  bool available =
      !plan.selection.suites.empty() && why_instruction_set_is_unavailable(target).empty();
  std::string reason = "no suite has a variant for it";
  for (const Suite& suite : plan.suites) {
    for (const VariantInfo& variant : suite.hello.variants) {
      if (lower_case(variant.target) != target) continue;
      available = variant.unavailable_reason.empty();
      reason = available ? "none of its cases could run" : variant.unavailable_reason;
    }
  }
  const Selection& selection = plan.selection;
  const bool narrowed = plan.cases.empty() || !selection.suites.empty() || !selection.ops.empty() ||
                        !selection.variants.empty() || !selection.workloads.empty() ||
                        !selection.layers.empty();
  return available && narrowed && !selected ? "" : reason;
}

}  // namespace

std::vector<std::string> gaps_in(const Plan& plan) {
  if (plan.shard) return plan.gaps_of_whole;
  const bool nothing_runs = std::ranges::all_of(
      plan.cases, [](const Case& test_case) { return test_case.members.empty(); });
  std::vector<std::string> gaps =
      nothing_runs ? std::vector{why_nothing_runs(plan)} : missing_targets(plan);
  for (const Case& test_case : plan.cases) {
    if (!test_case.gap.empty()) gaps.push_back(test_case.gap);
  }
  return gaps;
}

std::string why_target_is_missing(const Plan& plan, const std::string& target) {
  const std::string reason = why_not_run(plan, lower_case(target));
  return reason.empty() ? ""
                        : fmt::format("the required target {} did not run: {}", target, reason);
}

std::vector<std::string> missing_targets(const Plan& plan) {
  std::vector<std::string> gaps;
  gaps.reserve(plan.config.required_targets.size());
  for (const std::string& target : plan.config.required_targets)
    gaps.push_back(why_target_is_missing(plan, target));
  std::erase(gaps, "");
  return gaps;
}

}  // namespace kg
