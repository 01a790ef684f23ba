#include "driver/run/execute.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include <kernelgate/device.h>
#include <kernelgate/hash.h>

#include "base/host.h"
#include "cuda/sanitizer/sanitize.h"
#include "driver/check/known_failures.h"
#include "driver/plan/completeness.h"
#include "driver/run/checkout.h"
#include "driver/run/timing.h"

namespace kg {
namespace {

std::vector<ProgramVersion> versions_of(const Plan& plan) {
  std::vector<ProgramVersion> versions{{"kernelgate", own_version()}};
  for (const Suite& suite : plan.suites)
    versions.push_back({suite.path.filename(), suite.hello.version});
  return versions;
}

// Every case that ran has one, so that a history keeps the errors of different compilers apart too.
void name_testbeds(const Plan& plan, Run& run) {
  for (std::size_t i = 0; i < plan.cases.size(); ++i) {
    const Case& test_case = plan.cases[i];
    if (!run.records[i].ran()) continue;
    run.records[i].timing.testbed =
        add_testbed(plan, test_case.suite, test_case.variant, run.machine);
  }
}

// Unlike hardware that is absent, this is no machine's normal state.
void add_gap_for_lost_devices(const Plan& plan, Run& run) {
  std::map<std::string, std::vector<std::string>> ids_by_reason;
  for (std::size_t i = 0; i < plan.cases.size(); ++i) {
    const Record& record = run.records[i];
    if (plan.cases[i].lost_its_device(record)) ids_by_reason[record.reason].push_back(record.id());
  }
  for (const auto& [reason, ids] : ids_by_reason) {
    run.incomplete.push_back(
        fmt::format("{} case(s) could not run, first {}: {}", ids.size(), ids.front(), reason));
  }
}

}  // namespace

std::string add_testbed(const Plan& plan, std::size_t suite, const VariantInfo& variant,
                        Machine& machine) {
  const std::string description =
      fmt::format("{}; {}; {} thread(s){}", variant.hardware, plan.suites[suite].hello.build,
                  plan.selection.threads, plan.selection.cold ? "; cold caches" : "");
  const Testbed testbed{to_hex(hash(description)), description};
  if (std::ranges::count(machine.testbeds, testbed) == 0) machine.testbeds.push_back(testbed);
  return testbed.id;
}

Run blank_run(const Plan& plan) {
  const Checkout checkout = checkout_of(plan.config);
  Run run{.commit = checkout.commit,
          .modified = !checkout.modified_files.empty(),
          .modified_files = checkout.modified_files,
          .date = utc_now(),
          .versions = versions_of(plan),
          .machine = machine_of(plan),
          .scope = plan.scope,
          .seed = plan.selection.seed,
          .one_draw = plan.selection.one_draw,
          .shard = plan.shard,
          .notes = plan.notes};
  if (run.modified && !run.commit.empty()) {
    run.notes.push_back(fmt::format("the checkout differs from {:.12}, as in {}", run.commit,
                                    fmt::join(run.modified_files, ", ")));
  }
  if (!checkout.refusal.empty())
    run.notes.push_back("warning: this run names no commit: " + checkout.refusal);
  return run;
}

Machine machine_of(const Plan& plan) {
  std::set<std::string> architectures{host_device().architecture()};
  for (const Suite& suite : plan.suites) {
    for (const VariantInfo& variant : suite.hello.variants)
      architectures.insert(variant.architecture);
  }
  architectures.erase("");
  return {.cpu = host_device().hardware(),
          .architectures = {architectures.begin(), architectures.end()}};
}

Run run_plan(const Plan& plan, const std::function<void(Run&)>& time_first) {
  Run run = blank_run(plan);
  run.records = check_into_records(plan, plan.cases, true);
  run.incomplete = gaps_in(plan);
  if (plan.selection.sanitize) sanitize(plan, run);
  if (time_first) time_first(run);
  time_alone(plan, run);
  add_gap_for_lost_devices(plan, run);
  review_times(plan, run);
  name_testbeds(plan, run);
  for (const Case& test_case : plan.cases) run.expected.push_back(test_case.record.id());
  std::ranges::move(outdated_known_failures(plan, run.records), std::back_inserter(run.notes));
  return run;
}

}  // namespace kg
