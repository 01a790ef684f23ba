#include "results/diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "results/json.h"
#include "results/scope.h"

namespace kg {
namespace {

// Stored times come from other processes on other days, so only a wide gap is given a direction.
constexpr double kSameWithin = 1.05;
constexpr double kDifferentBeyond = 1.25;

Drift compare_verified(const Record& base, const Record& head, const DiffOptions& options) {
  if (const auto looser = loosened(base.arithmetic, head.arithmetic); !looser.empty()) {
    return {Accuracy::worse, fmt::format("declares looser arithmetic than was accepted: {}",
                                         fmt::join(looser, ", "))};
  }
  if (base.probes_version != head.probes_version) {
    return {Accuracy::added, fmt::format("the probes changed from version {} to {}",
                                         base.probes_version, head.probes_version)};
  }
  if (head.cases < base.cases) {
    return {Accuracy::missing,
            fmt::format("covers {} problems, down from {}", head.cases, base.cases)};
  }
  if (base.arithmetic != head.arithmetic) return {Accuracy::added, "declares stricter arithmetic"};
  if (base.inputs != head.inputs) {
    return {Accuracy::added, "the base was measured on other problems, types or seed"};
  }
  Drift result = drift(base.figures, head.figures,
                       threshold_for(options.thresholds, head.id(), &Threshold::error_growth)
                           .value_or(kLeastErrorGrowth));
  if (result.accuracy == Accuracy::same && base.outputs == head.outputs)
    result.detail = "bit-identical";
  return result;
}

std::optional<Drift> compare_accuracy(const Record* base, const Record* head,
                                      const DiffOptions& options) {
  const bool has_base = base != nullptr && base->cases > 0 && !base->is_failure();
  if (head == nullptr) return Drift{Accuracy::missing, "is in the base, but not in this run"};
  if (head->is_failure()) return Drift{Accuracy::failed, head->reason};
  if (head->status == Status::unsupported && has_base) {
    return Drift{Accuracy::missing, "is now declined: " + head->reason};
  }
  if (head->cases == 0) return std::nullopt;
  return has_base ? compare_verified(*base, *head, options)
                  : Drift{Accuracy::added, "has no baseline"};
}

Outcome outcome_of(Accuracy accuracy, bool peer) {
  if (accuracy == Accuracy::failed) return Outcome::fail;
  if (peer || accuracy == Accuracy::same || accuracy == Accuracy::better) return Outcome::pass;
  return accuracy == Accuracy::worse ? Outcome::fail : Outcome::incomplete;
}

Timing timing_of(double ratio) {
  if (ratio > kDifferentBeyond) return Timing::slower;
  if (ratio < 1 / kDifferentBeyond) return Timing::faster;
  return std::max(ratio, 1 / ratio) <= kSameWithin ? Timing::same : Timing::inconclusive;
}

CaseDiff compare(const Record* base, const Record* head, const DiffOptions& options) {
  CaseDiff result{.id = (head != nullptr ? head : base)->id(), .base = base, .head = head};
  if (const auto found = compare_accuracy(base, head, options)) {
    result.accuracy = found->accuracy;
    result.detail = found->detail;
    const bool peer = (head == nullptr || head->peer) && (base == nullptr || base->peer);
    result.outcome = outcome_of(found->accuracy, peer);
    // Calling a gated variant a peer would otherwise switch its gate off unnoticed.
    if (!peer && head != nullptr && head->peer && result.outcome == Outcome::pass) {
      result = {result.id, base, head, Accuracy::worse, "is now a peer, whose drift is not gated"};
      result.outcome = Outcome::fail;
    }
  } else if (head != nullptr) {
    result.detail = head->reason;
  }
  if (base != nullptr && head != nullptr && base->time_ns && head->time_ns) {
    result.time_ratio = *head->time_ns / *base->time_ns;
    result.timing =
        base->testbed == head->testbed ? timing_of(*result.time_ratio) : Timing::not_comparable;
  }
  return result;
}

std::string variant_key(const Record& record) {
  return fmt::format("{}/{} {}", record.op, record.variant, record.architecture);
}

void compare_head(const Run& base, const Run& head, const DiffOptions& options, Diff& result) {
  std::set<std::string> stored_variants;
  std::map<std::pair<std::string, std::string>, const Record*> stored;
  for (const Record& record : base.records) {
    stored[{record.id(), record.architecture}] = &record;
    stored_variants.insert(variant_key(record));
  }
  for (const Record& record : head.records) {
    CaseDiff& one = result.cases.emplace_back(
        compare(stored[{record.id(), record.architecture}], &record, options));
    if (options.allow_new_variants && one.accuracy == Accuracy::added &&
        !stored_variants.contains(variant_key(record))) {
      one.outcome = Outcome::pass;
    }
    if (record.status == Status::unavailable) result.unverified.push_back(record.target);
  }
}

// Adds what the base has, or the head set out to run, and the head lacks.
void find_absent(const Run& base, const Run& head, Diff& result) {
  std::set<std::string> ids;
  std::set<const Record*> matched;
  for (const CaseDiff& one : result.cases) {
    ids.insert(one.id);
    matched.insert(one.base);
  }
  const Coverage coverage(head, base);
  const bool scoped = base.is_baseline && !head.is_baseline;
  for (const Record& record : base.records) {
    // A run speaks for one architecture, whereas a baseline has a line for each.
    const bool present = head.is_baseline ? matched.contains(&record) : ids.contains(record.id());
    if (present || (record.cases == 0 && !record.is_failure()) ||
        (scoped && !coverage.chose(record)))
      continue;
    if (scoped && !coverage.could_run(record)) {
      result.unverified.push_back(record.target);
    } else {
      ids.insert(result.cases.emplace_back(compare(&record, nullptr, {})).id);
    }
  }
  for (const std::string& id : head.expected) {
    if (!ids.contains(id)) result.incomplete.push_back(id + " was selected but has no record");
  }
}

}  // namespace

Outcome worse_of(Outcome a, Outcome b) { return a == Outcome::fail || b == Outcome::pass ? a : b; }

Diff diff(const Run& base, const Run& head, const DiffOptions& options) {
  Diff result;
  result.incomplete = head.incomplete;
  compare_head(base, head, options, result);
  find_absent(base, head, result);
  if (result.incomplete.empty() && std::ranges::none_of(head.records, &Record::ran)) {
    result.incomplete.emplace_back("nothing ran");
  }
  std::ranges::sort(result.unverified);
  result.unverified.erase(std::ranges::unique(result.unverified).begin(), result.unverified.end());
  result.outcome = result.incomplete.empty() ? Outcome::pass : Outcome::incomplete;
  for (const CaseDiff& one : result.cases) result.outcome = worse_of(result.outcome, one.outcome);
  return result;
}

static void fields(JsonWriter& writer, const CaseDiff& one) {
  const auto time_of = [](const Record* record) {
    return record != nullptr ? record->time_ns : std::nullopt;
  };
  writer.required("id", one.id);
  writer.required("accuracy", one.accuracy);
  writer.required("timing", one.timing);
  writer.required("time_ratio", one.time_ratio);
  writer.required("verdict", one.outcome);
  writer.required("detail", one.detail);
  writer.required("status", one.head != nullptr ? std::optional(one.head->status) : std::nullopt);
  writer.required("time_ns", time_of(one.head));
  writer.required("base_time_ns", time_of(one.base));
}

static void fields(JsonWriter& writer, const Diff& diff) {
  writer.required("verdict", diff.outcome);
  writer.required("incomplete", diff.incomplete);
  writer.required("unverified", diff.unverified);
  writer.required("cases", diff.cases);
}

std::string diff_json(const Diff& diff) { return to_json(diff, true); }

}  // namespace kg
