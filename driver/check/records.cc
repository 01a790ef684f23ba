#include "driver/check/records.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <kernelgate/hash.h>

#include "base/statistics.h"
#include "driver/check/checking.h"
#include "driver/check/failures.h"
#include "driver/check/hint.h"

namespace kg {
namespace {

Record pooled_record(const Plan& plan, const Case& test_case, const MemberResults& results) {
  Record record = test_case.record;
  std::uint64_t inputs = hash(test_case.variant.numerics.types(), plan.selection.seed);
  if (plan.selection.one_draw) inputs = hash("one draw", inputs);
  std::uint64_t outputs = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::optional<VariantResult>& result = results[i];
    if (!result) continue;
    record.timing.choice = result->choice;
    record.timing.candidates = std::max(record.timing.candidates, result->candidates);
    if (result->snr_db) record.accuracy.snr_db = std::round(*result->snr_db * 10) / 10;
    add_failures(plan, test_case, result->failures, record);
    if (!result->failures.empty()) continue;
    ++record.accuracy.cases;
    if (test_case.members[i].role != SweepRole::drift) continue;
    inputs = hash(test_case.members[i].text, inputs);
    outputs = hash(result->outputs, outputs);
    for (const ErrorStats& figures : result->figures)
      pool_by_probe(record.accuracy.figures, figures);
  }
  if (record.status == Status::unavailable) {
    record.accuracy.cases = 0;  // Part of a sweep stands for nothing.
    record.accuracy.figures.clear();
  }
  if (record.accuracy.cases == 0) return record;
  record.accuracy.inputs = to_hex(inputs);
  record.accuracy.outputs = to_hex(outputs);
  for (ErrorStats& figures : record.accuracy.figures) {
    figures.rms = rounded(figures.rms, 5);
    figures.worst_z = rounded(figures.worst_z, 3);
  }
  return record;
}

}  // namespace

std::vector<Record> check_into_records(const Plan& plan, std::span<const Case> cases,
                                       bool show_progress) {
  WorkerPool workers(plan);
  return check_into_records(plan, cases, show_progress, workers);
}

std::vector<Record> check_into_records(const Plan& plan, std::span<const Case> cases,
                                       bool show_progress, WorkerPool& workers) {
  const std::vector<MemberResults> results = check_in_workers(plan, cases, show_progress, workers);
  std::vector<Record> records;
  std::set<std::string> hinted;
  HintFinder hints(plan, workers, show_progress);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    Record& record = records.emplace_back(pooled_record(plan, cases[i], results[i]));
    // Once for each variant: its other cases would say the same, and each try costs a check.
    const bool may_have_hint =
        cases[i].variant.on_host ? record.status == Status::failed : record.is_failure();
    if (may_have_hint && hinted.insert(record.variant_id()).second) {
      record.accuracy.hint = hints.hint_for(cases[i], record);
    }
  }
  return records;
}

}  // namespace kg
