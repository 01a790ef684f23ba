#include <kernelgate/error.h>

#include "base/host.h"
#include "driver/plan/completeness.h"
#include "suite/runners.h"

namespace kg {

namespace {

// As if the plan's suites were all that there are.
std::string why_missing_from(const Plan& plan, const std::string& target) {
  Plan alone = plan;
  alone.selection.suites.clear();
  return why_target_is_missing(alone, target);
}

}  // namespace

std::string why_no_suite_runs(const Plan& plan, const std::string& target) {
  const std::string here = why_missing_from(plan, target);
  if (here.empty()) return "";
  std::vector<std::filesystem::path> others = chosen_suites({}, plan.config, built_in_suites());
  std::erase_if(others, [](const std::filesystem::path& suite) {
    return !exists(suite) || equivalent(suite, this_program());
  });
  // With no cases, a plan only asks each suite what it has. One of them may not start here.
  const auto runs_it = [&](const std::filesystem::path& suite) {
    try {
      return why_missing_from(make_plan({.suites = {suite}}, {.workloads = {}}, {}), target)
          .empty();
    } catch (const InputError&) {
      return false;
    }
  };
  return std::ranges::any_of(others, runs_it) ? "" : here;
}

}  // namespace kg
