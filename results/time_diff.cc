#include "results/time_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "results/stored_time.h"

namespace kg {
namespace {

// `prepare` runs once in a process, on fresh pages, so only a large change means anything.
struct PrepareLimit {
  double ratio, nanoseconds;
};
constexpr PrepareLimit kPairedPrepare{2, 2e5}, kStoredPrepare{5, 5e6};

void note_prepare(CaseDiff& one, double base_ns, const PrepareLimit& limit) {
  const double head_ns = one.head->prepare_ns;
  if (head_ns >= limit.ratio * base_ns && head_ns >= base_ns + limit.nanoseconds)
    one.slower_prepare_from_ns = base_ns;
}

std::optional<double> own_threshold(const DiffOptions& options, const CaseDiff& one) {
  return threshold_for(options.thresholds, one.id, &Threshold::slowdown);
}

void add_detail(TimeChange& change, const std::string& more) {
  change.detail += (change.detail.empty() ? "" : "; ") + more;
}

TimeVerdict paired_verdict(const Paired& paired, std::optional<double> limit) {
  TimeChange change = paired.change;
  const double measured_for = paired.threshold > 0 ? paired.threshold : kDefaultSlowdown;
  const double threshold = limit.value_or(measured_for);
  if (threshold > measured_for && change.timing == Timing::slower && change.ratio < threshold)
    change.timing = Timing::same;
  if (threshold < measured_for && change.timing != Timing::slower && change.ratio >= threshold)
    change.timing = change.lowest >= threshold ? Timing::slower : Timing::inconclusive;
  if (!paired.former.empty()) add_detail(change, "against " + paired.former);
  if (change.timing == Timing::slower) return {change, Outcome::fail};
  if (!is_unsettled(change, threshold)) return {change, Outcome::pass};
  add_detail(change, fmt::format("it may be past its threshold of {:.3g}%; if it always varies so, "
                                 "give it a [[threshold]]",
                                 100 * (threshold - 1)));
  return {change, Outcome::incomplete};
}

void set_verdict(CaseDiff& one, const TimeVerdict& verdict) {
  one.time = verdict.change;
  one.time_outcome = one.head->peer ? Outcome::pass : verdict.outcome;
}

class PairedJudge {
 public:
  explicit PairedJudge(const DiffOptions& options) : options_(options) {}

  void judge(CaseDiff& one, const Paired& paired) const {
    set_verdict(one, verdict(one, paired));
    one.is_paired = true;
    if (paired.base_ns > 0) one.base_ns = paired.base_ns;
    if (paired.threshold > 0) note_prepare(one, paired.base_prepare_ns, kPairedPrepare);
  }

  // The new variants of one problem, each of which was paired with all that it may have replaced.
  void judge_successors(const std::vector<CaseDiff*>& cases) const {
    std::vector<std::vector<Candidacy>> candidacies;
    for (const CaseDiff* one : cases) {
      std::vector<Candidacy>& own = candidacies.emplace_back();
      for (const Paired& paired : one->head->paired_with_formers)
        own.push_back({paired.former, verdict(*one, paired).outcome == Outcome::pass});
    }
    const std::vector<Succession> successions = match_successors(candidacies);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      CaseDiff& one = *cases[i];
      judge(one, one.head->paired_with_formers[successions[i].candidacy]);
      if (!one.time || one.time_outcome == Outcome::pass) continue;
      if (!successions[i].is_sure) one.time_outcome = Outcome::incomplete;
      add_detail(*one.time, "if it does not replace that, say so under [[retired]]");
    }
  }

 private:
  TimeVerdict verdict(const CaseDiff& one, const Paired& paired) const {
    const std::optional<double> own = own_threshold(options_, one);
    return paired_verdict(paired, own ? own : options_.max_slowdown);
  }

  const DiffOptions& options_;
};

// Null unless both sides have a time.
const Record* timed_base(const CaseDiff& one) {
  const Record* base = one.base != nullptr ? one.base : one.former;
  return base != nullptr && base->time_ns && one.head != nullptr && one.head->time_ns ? base
                                                                                      : nullptr;
}

// A pairing that passed says nothing of an earlier run of another commit.
bool is_settled_by_pairing(const CaseDiff& one, const Run& base) {
  return one.is_paired && (base.is_baseline || one.time_outcome != Outcome::pass ||
                           (one.head->paired && one.head->paired->base == base.commit));
}

void judge_stored_times(const Run& base, const DiffOptions& options, Diff& result) {
  std::vector<double> ratios;
  for (const CaseDiff& one : result.cases) {
    const Record* stored = timed_base(one);
    if (stored != nullptr && stored->testbed == one.head->testbed)
      ratios.push_back(one.head->time_ns.value_or(1) / stored->time_ns.value_or(1));
  }
  const RunShift shift = shift_of(ratios);
  for (CaseDiff& one : result.cases) {
    const Record* stored = timed_base(one);
    if (stored == nullptr || is_settled_by_pairing(one, base)) continue;
    const TimeVerdict verdict = stored_verdict(*stored, *one.head,
                                               {.threshold = own_threshold(options, one),
                                                .max_slowdown = options.max_slowdown,
                                                .is_against_baseline = base.is_baseline,
                                                .shift = shift});
    if (one.is_paired && verdict.outcome == Outcome::pass) continue;
    set_verdict(one, verdict);
    one.is_paired = false;
    one.base_ns = stored->time_ns;
    if (stored->testbed != one.head->testbed) continue;
    if (!options.max_slowdown) result.shared_shift = shift.allowed_for(*one.head);
    if (stored->prepare_ns > 0) note_prepare(one, stored->prepare_ns, kStoredPrepare);
  }
}

void require_a_verdict(const DiffOptions& options, Diff& result) {
  bool wanted = false;
  for (const CaseDiff& one : result.cases) {
    if (one.head == nullptr || one.head->peer || one.head->cases == 0) continue;
    if (!one.is_paired && !one.head->is_foreign() && !options.max_slowdown) continue;
    if (options.allow_new_variants && one.accuracy == Accuracy::added) continue;
    wanted = true;
    if (!one.time || one.time->timing == Timing::not_comparable) continue;
    if (one.time->timing != Timing::inconclusive) return;
    // A stored time is also inconclusive where it has surely moved, but by less than the limit.
    if (!one.is_paired && one.time->detail.empty()) return;
  }
  if (wanted) result.incomplete.emplace_back("every timing was inconclusive or not comparable");
}

}  // namespace

void judge_paired_times(const DiffOptions& options, Diff& result) {
  const PairedJudge judge(options);
  std::map<std::pair<std::string, std::string>, std::vector<CaseDiff*>> successors;
  for (CaseDiff& one : result.cases) {
    if (one.head == nullptr) continue;
    if (!one.head->paired_with_formers.empty()) {
      successors[{one.head->op, one.head->problem}].push_back(&one);
    } else if (const std::optional<Paired>& paired = one.head->paired) {
      judge.judge(one, *paired);
    }
  }
  for (const auto& [problem, cases] : successors) judge.judge_successors(cases);
}

void judge_times(const Run& base, const Run& head, DiffOptions options, Diff& result) {
  if (!options.max_slowdown) options.max_slowdown = head.max_slowdown;
  judge_paired_times(options, result);
  judge_stored_times(base, options, result);
  if (head.is_baseline || head.is_one_of_several_shards()) return;
  const auto was_paired = [](const Record& record) { return record.paired || record.is_failure(); };
  if (!head.against.empty() && std::ranges::none_of(head.records, was_paired)) {
    result.incomplete.emplace_back(
        "nothing was timed against the base: select a shape that runs, or give --no-timing");
  } else {
    require_a_verdict(options, result);
  }
}

}  // namespace kg
