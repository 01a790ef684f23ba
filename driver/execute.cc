#include "driver/execute.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "driver/checking.h"
#include "driver/checkout.h"
#include "driver/completeness.h"
#include "driver/failures.h"
#include "driver/hint.h"
#include "driver/host.h"
#include "driver/known_failures.h"
#include "driver/sanitize.h"
#include "driver/timing.h"
#include "kernels/device.h"
#include "kernels/hash.h"
#include "results/statistics.h"

namespace kg {
namespace {

Record pool(const Plan& plan, const Case& one, const MemberResults& results) {
  Record record = one.record;
  std::uint64_t inputs = hash(one.variant.numerics.types(), plan.selection.seed);
  if (plan.selection.one_draw) inputs = hash("one draw", inputs);
  std::uint64_t outputs = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::optional<VariantResult>& result = results[i];
    if (!result) continue;
    record.choice = result->choice;
    record.candidates = std::max(record.candidates, result->candidates);
    if (result->snr_db) record.snr_db = std::round(*result->snr_db * 10) / 10;
    add_failures(plan, one, result->failures, record);
    if (!result->failures.empty()) continue;
    ++record.cases;
    inputs = hash(one.members[i].text, inputs);
    outputs = hash(result->outputs, outputs);
    for (const Figures& figures : result->figures) pool_by_probe(record.figures, figures);
  }
  if (record.status == Status::unavailable) {
    record.cases = 0;  // Part of a sweep stands for nothing.
    record.figures.clear();
  }
  if (record.cases == 0) return record;
  record.inputs = to_hex(inputs);
  record.outputs = to_hex(outputs);
  for (Figures& figures : record.figures) {
    figures.rms = rounded(figures.rms, 5);
    figures.worst_z = rounded(figures.worst_z, 3);
  }
  return record;
}

// Every case that ran has one, so that a history keeps the errors of different compilers apart too.
void name_testbeds(const Plan& plan, Run& run) {
  for (std::size_t i = 0; i < plan.cases.size(); ++i) {
    const Case& one = plan.cases[i];
    if (!run.records[i].ran()) continue;
    run.records[i].testbed = add_testbed(plan, one.suite, one.variant, run.machine);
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

std::vector<Record> verify(const Plan& plan, std::span<const Case> cases, bool show_progress) {
  Lane lane(plan);
  return verify(plan, cases, show_progress, lane);
}

std::vector<Record> verify(const Plan& plan, std::span<const Case> cases, bool show_progress,
                           Lane& lane) {
  const std::vector<MemberResults> results = check_cases(plan, cases, show_progress, lane);
  std::vector<Record> records;
  std::set<std::string> hinted;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    Record& record = records.emplace_back(pool(plan, cases[i], results[i]));
    // Once for each variant: its other cases would say the same, and each try costs a check.
    const bool may_have_hint =
        cases[i].variant.on_host ? record.status == Status::failed : record.is_failure();
    if (may_have_hint && hinted.insert(record.variant_id()).second) {
      record.hint = declaration_hint(lane, cases[i], record);
    }
  }
  return records;
}

Run execute(const Plan& plan, const std::function<void(Run&)>& time_first) {
  Run run = blank_run(plan);
  run.records = verify(plan, plan.cases, true);
  run.incomplete = gaps_in(plan);
  if (plan.selection.sanitize) sanitize(plan, run);
  if (time_first) time_first(run);
  time_alone(plan, run);
  add_gap_for_lost_devices(plan, run);
  review_times(plan, run);
  name_testbeds(plan, run);
  for (const Case& one : plan.cases) run.expected.push_back(one.record.id());
  std::ranges::move(outdated_known_failures(plan, run.records), std::back_inserter(run.notes));
  return run;
}

}  // namespace kg
