#include "results/diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "results/json.h"
#include "results/nearest.h"
#include "results/scope.h"
#include "results/stored_time.h"

namespace kg {
namespace {

constexpr std::size_t kMostRenamesGuessed = 200;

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
  // Another project's benchmark that has always erred, say for lack of a device, is no news.
  if (head->is_foreign() && head->is_failure() && base != nullptr && base->is_failure())
    return std::nullopt;
  if (head->is_failure()) return Drift{Accuracy::failed, head->reason};
  if (head->status == Status::unsupported && has_base) {
    return Drift{Accuracy::missing, "is now declined: " + head->reason};
  }
  if (head->cases == 0 || (head->is_foreign() && base != nullptr)) return std::nullopt;
  return has_base ? compare_verified(*base, *head, options)
                  : Drift{Accuracy::added, "has no baseline"};
}

Outcome outcome_of(Accuracy accuracy, bool peer) {
  if (accuracy == Accuracy::failed) return Outcome::fail;
  if (peer || accuracy == Accuracy::same || accuracy == Accuracy::better) return Outcome::pass;
  return accuracy == Accuracy::worse ? Outcome::fail : Outcome::incomplete;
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
  return result;
}

void compare_time(CaseDiff& one, bool use_paired, std::size_t cases, const DiffOptions& options) {
  const Record& head = *one.head;
  bool blocks = !head.peer;
  if (use_paired && head.paired) {
    one.time = head.paired->change;
    if (head.paired->base_ns > 0) one.base_ns = head.paired->base_ns;
  } else if (one.base != nullptr && one.base->time_ns && head.time_ns) {
    std::optional<double> margin = options.max_slowdown;
    if (margin)
      margin = threshold_for(options.thresholds, one.id, &Threshold::slowdown).value_or(*margin);
    one.time = stored_change(*one.base, head, margin, cases);
    one.base_ns = one.base->time_ns;
    blocks &= margin.has_value();
    // It is past the limit that the user set, and nothing shows that to be chance.
    if (margin && blocks && one.time->timing == Timing::inconclusive && one.time->ratio > *margin) {
      one.outcome = worse_of(one.outcome, Outcome::incomplete);
    }
  }
  if (blocks && one.timing() == Timing::slower) one.outcome = Outcome::fail;
}

// Times that were meant to gate, and of which none could be judged, are no pass.
void require_a_timing_verdict(const Run& head, bool use_paired, const DiffOptions& options,
                              Diff& result) {
  bool wanted = false;
  for (const CaseDiff& one : result.cases) {
    if (one.head == nullptr || one.head->peer) continue;
    const bool paired = use_paired && one.head->paired;
    if (!paired && !(one.head->time_ns && (options.max_slowdown || one.head->is_foreign())))
      continue;
    if (options.allow_new_variants && one.accuracy == Accuracy::added) continue;
    wanted = true;
    const bool is_judged =
        one.time && one.time->timing != Timing::not_comparable &&
        (one.time->timing != Timing::inconclusive || (!paired && !one.head->is_foreign()));
    if (is_judged) return;
  }
  if (wanted && !head.is_baseline)
    result.incomplete.emplace_back("every timing was inconclusive or not comparable");
}

void guess_renames(Diff& result) {
  std::vector<std::string_view> added;
  std::vector<CaseDiff*> gone;
  for (CaseDiff& one : result.cases) {
    if (one.base == nullptr && one.accuracy == Accuracy::added) added.push_back(one.id);
    if (one.head == nullptr) gone.push_back(&one);
  }
  if (added.empty() || std::max(added.size(), gone.size()) > kMostRenamesGuessed) return;
  for (CaseDiff* one : gone)
    one->detail +=
        fmt::format("; if it was renamed, the nearest new name is {}", nearest(one->id, added));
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
        (record.is_foreign() || !stored_variants.contains(variant_key(record)))) {
      one.outcome = Outcome::pass;
    }
    compare_time(one, base.is_baseline, head.records.size(), options);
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
  const auto is_absent = [&](const std::string& id) { return !ids.contains(id); };
  if (const auto count = std::ranges::count_if(head.expected, is_absent); count > 0) {
    result.incomplete.push_back(fmt::format(
        "{} was selected but has no record{}", *std::ranges::find_if(head.expected, is_absent),
        count > 1 ? fmt::format(", nor have {} more", count - 1) : ""));
  }
}

}  // namespace

Outcome worse_of(Outcome a, Outcome b) { return a == Outcome::fail || b == Outcome::pass ? a : b; }

Diff diff(const Run& base, const Run& head, const DiffOptions& options) {
  Diff result;
  result.incomplete = head.incomplete;
  compare_head(base, head, options, result);
  find_absent(base, head, result);
  guess_renames(result);
  require_a_timing_verdict(head, base.is_baseline, options, result);
  if (result.incomplete.empty() && !head.shard &&
      std::ranges::none_of(head.records, &Record::ran)) {
    result.incomplete.emplace_back("nothing ran");
  }
  std::ranges::sort(result.unverified);
  result.unverified.erase(std::ranges::unique(result.unverified).begin(), result.unverified.end());
  result.outcome = result.incomplete.empty() ? Outcome::pass : Outcome::incomplete;
  for (const CaseDiff& one : result.cases) result.outcome = worse_of(result.outcome, one.outcome);
  return result;
}

Diff against_nothing(const Run& run) {
  Diff result{outcome_of(run), run.incomplete, {}, {}};
  for (const Record& record : run.records) {
    CaseDiff one{.id = record.id(), .head = &record, .detail = record.reason};
    if (record.is_failure()) one.accuracy = Accuracy::failed;
    if (record.is_failure()) one.outcome = Outcome::fail;
    result.cases.push_back(std::move(one));
  }
  return result;
}

static void fields(JsonWriter& writer, const CaseDiff& one) {
  writer.required("id", one.id);
  writer.required("accuracy", one.accuracy);
  writer.required("timing", one.timing());
  writer.required("time_ratio", one.time_ratio());
  const bool has_interval = one.time && one.time->highest > 0;
  writer.required("time_interval",
                  has_interval ? std::optional(std::vector{one.time->lowest, one.time->highest})
                               : std::nullopt);
  writer.required("pairs", one.time ? one.time->pairs : 0);
  writer.required("timing_detail", one.time ? one.time->detail : "");
  writer.required("verdict", one.outcome);
  writer.required("detail", one.detail);
  writer.required("status", one.head != nullptr ? std::optional(one.head->status) : std::nullopt);
  writer.required("time_ns", one.head != nullptr ? one.head->time_ns : std::nullopt);
  writer.required("base_time_ns", one.base_ns);
}

static void fields(JsonWriter& writer, const Diff& diff) {
  writer.required("verdict", diff.outcome);
  writer.required("incomplete", diff.incomplete);
  writer.required("unverified", diff.unverified);
  writer.required("cases", diff.cases);
}

std::string diff_json(const Diff& diff) { return to_json(diff, true); }

}  // namespace kg
