#include "driver/gate/gate.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bench/pairing/paired.h"
#include "driver/bases/shared_code.h"
#include "driver/bases/stale_options.h"
#include "driver/gate/base_records.h"
#include "driver/run/execute.h"

namespace kg {
namespace {

void note_pairing_with_itself(const Plan& head, const Base& base, Run& run) {
  if (is_given_as_its_own_base(head, base)) {
    run.notes.emplace_back("warning: the suite is paired with itself, so no change can show");
  } else if (base.worktree && base.name == run.commit && !run.modified) {
    run.notes.push_back(
        fmt::format("warning: the base {:.12} is HEAD, so this commit is paired with itself and no "
                    "change can show",
                    base.name));
  }
}

std::set<std::string> compilers_and_flags(const Plan& plan) {
  std::set<std::string> builds;
  for (const Suite& suite : plan.suites) builds.insert(suite.hello.build);
  return builds;
}

void note_other_build(const Plan& head, const Base& base, Run& run) {
  if (base.build.used_heads_command) {
    run.notes.push_back(fmt::format(
        "the base {:.12} has no `build` that can be read, so it was built with the head's",
        base.name));
  }
  if (compilers_and_flags(head) == compilers_and_flags(base.plan)) return;
  run.notes.push_back(
      fmt::format("warning: the compiler or flags differ: the head has '{}', and the base '{}'",
                  fmt::join(compilers_and_flags(head), "', '"),
                  fmt::join(compilers_and_flags(base.plan), "', '")));
}

std::set<std::filesystem::path> objects_of(const Plan& plan) {
  std::set<std::filesystem::path> objects;
  for (const Suite& suite : plan.suites) objects.insert(suite.objects.begin(), suite.objects.end());
  return objects;
}

// With a baseline, its lines show that.
void find_dropped_workloads(const Plan& head, const Base& base, const Run& baseline, Run& run) {
  if (!baseline.records.empty() || !base.build.config || !head.scope.by_default) return;
  for (const std::string& workload : base.build.config->workloads) {
    if (std::ranges::count(head.config.workloads, workload) != 0) continue;
    run.incomplete.push_back(fmt::format(
        "{} is no longer among the default workloads; if that is meant, `accept` this run",
        workload));
  }
}

void note_untimed_variants(const Plan& head, Run& run) {
  if (head.shard) return;
  std::set<std::string> untimed;
  for (const Case& test_case : head.cases) {
    if (test_case.is_pooled() && !test_case.members.empty() && !test_case.record.peer)
      untimed.insert(test_case.record.variant_id());
  }
  for (const Record& record : run.records) {
    if (record.timing.paired || record.is_failure()) untimed.erase(record.variant_id());
  }
  if (untimed.empty()) return;
  run.notes.push_back(fmt::format("{} variant(s) have no timed shape in this selection, first {}",
                                  untimed.size(), *untimed.begin()));
}

}  // namespace

Run run_against(const Plan& head, const std::vector<Base>& bases, const std::string& against,
                const Run& baseline) {
  return run_plan(head, [&](Run& run) {
    run.max_slowdown = head.selection.max_slowdown;
    for (const Base& base : bases) {
      note_pairing_with_itself(head, base, run);
      note_other_build(head, base, run);
      add_shared_code_gaps(head, base, objects_of(head), objects_of(base.plan), run);
      std::ranges::move(stale_cmake_options(head, base), std::back_inserter(run.incomplete));
      if (base.ids) continue;
      find_dropped_workloads(head, base, baseline, run);
      add_base_records(head, base, baseline, run);
    }
    if (head.selection.no_timing) return;
    if (against.empty()) {
      if (head.selection.strict) run.notes.emplace_back("--strict does nothing without a base");
      return;
    }
    run.against = against;
    time_against(head, bases, run);
    note_untimed_variants(head, run);
  });
}

}  // namespace kg
