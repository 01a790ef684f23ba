#include "results/gate/time_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "results/gate/stored_time.h"

namespace kg {
namespace {

// `prepare` runs once in a process, on fresh pages, so only a large change means anything.
struct PrepareLimit {
  double ratio, nanoseconds;
};
constexpr PrepareLimit kPairedPrepare{2, 2e5}, kStoredPrepare{5, 5e6};

void note_prepare(CaseDiff& compared, double base_ns, const PrepareLimit& limit) {
  const double head_ns = compared.head->timing.prepare_ns;
  if (head_ns >= limit.ratio * base_ns && head_ns >= base_ns + limit.nanoseconds)
    compared.slower_prepare_from_ns = base_ns;
}

std::optional<double> own_threshold(const DiffOptions& options, const CaseDiff& compared) {
  return threshold_for(options.thresholds, compared.id, &Threshold::slowdown);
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

void set_verdict(CaseDiff& compared, const TimeVerdict& verdict) {
  compared.time = verdict.change;
  compared.time_outcome = compared.head->peer ? Outcome::pass : verdict.outcome;
}

class PairedJudge {
 public:
  explicit PairedJudge(const DiffOptions& options) : options_(options) {}

  void judge(CaseDiff& compared, const Paired& paired) const {
    set_verdict(compared, verdict(compared, paired));
    compared.is_paired = true;
    if (paired.base_ns > 0) compared.base_ns = paired.base_ns;
    if (paired.threshold > 0) note_prepare(compared, paired.base_prepare_ns, kPairedPrepare);
  }

  // The new variants of one problem, each of which was paired with all that it may have replaced.
  void judge_successors(const std::vector<CaseDiff*>& cases) const {
    std::vector<std::vector<Candidacy>> candidacies;
    for (const CaseDiff* compared : cases) {
      std::vector<Candidacy>& own = candidacies.emplace_back();
      for (const Paired& paired : compared->head->timing.paired_with_formers)
        own.push_back({paired.former, verdict(*compared, paired).outcome == Outcome::pass});
    }
    const std::vector<Succession> successions = match_successors(candidacies);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      CaseDiff& compared = *cases[i];
      judge(compared, compared.head->timing.paired_with_formers[successions[i].candidacy]);
      if (!compared.time || compared.time_outcome == Outcome::pass) continue;
      if (!successions[i].is_sure) compared.time_outcome = Outcome::incomplete;
      add_detail(*compared.time, "if it does not replace that, say so under [[retired]]");
    }
  }

 private:
  TimeVerdict verdict(const CaseDiff& compared, const Paired& paired) const {
    const std::optional<double> own = own_threshold(options_, compared);
    return paired_verdict(paired, own ? own : options_.max_slowdown);
  }

  const DiffOptions& options_;
};

// Null unless both sides have a time.
const Record* timed_base(const CaseDiff& compared) {
  const Record* base = compared.base != nullptr ? compared.base : compared.former;
  return base != nullptr && base->timing.time_ns && compared.head != nullptr &&
                 compared.head->timing.time_ns
             ? base
             : nullptr;
}

// A pairing that passed says nothing of an earlier run of another commit.
bool is_settled_by_pairing(const CaseDiff& compared, const Run& base) {
  return compared.is_paired &&
         (base.is_baseline || compared.time_outcome != Outcome::pass ||
          (compared.head->timing.paired && compared.head->timing.paired->base == base.commit));
}

void judge_stored_times(const Run& base, const DiffOptions& options, Diff& result) {
  std::vector<double> ratios;
  for (const CaseDiff& compared : result.cases) {
    const Record* stored = timed_base(compared);
    if (stored != nullptr && stored->timing.testbed == compared.head->timing.testbed)
      ratios.push_back(compared.head->timing.time_ns.value_or(1) /
                       stored->timing.time_ns.value_or(1));
  }
  const RunShift shift = shift_of(ratios);
  for (CaseDiff& compared : result.cases) {
    const Record* stored = timed_base(compared);
    if (stored == nullptr || is_settled_by_pairing(compared, base)) continue;
    const TimeVerdict verdict = stored_verdict(*stored, *compared.head,
                                               {.threshold = own_threshold(options, compared),
                                                .max_slowdown = options.max_slowdown,
                                                .is_against_baseline = base.is_baseline,
                                                .shift = shift});
    if (compared.is_paired && verdict.outcome == Outcome::pass) continue;
    set_verdict(compared, verdict);
    compared.is_paired = false;
    compared.base_ns = stored->timing.time_ns;
    if (stored->timing.testbed != compared.head->timing.testbed) continue;
    if (!options.max_slowdown) result.shared_shift = shift.allowed_for(*compared.head);
    if (stored->timing.prepare_ns > 0)
      note_prepare(compared, stored->timing.prepare_ns, kStoredPrepare);
  }
}

void require_a_verdict(const DiffOptions& options, Diff& result) {
  bool wanted = false;
  for (const CaseDiff& compared : result.cases) {
    if (compared.head == nullptr || compared.head->peer || compared.head->accuracy.cases == 0)
      continue;
    if (!compared.is_paired && !compared.head->is_foreign() && !options.max_slowdown) continue;
    if (options.allow_new_variants && compared.accuracy == Accuracy::added) continue;
    wanted = true;
    if (!compared.time || compared.time->timing == Timing::not_comparable) continue;
    if (compared.time->timing != Timing::inconclusive) return;
    // A stored time is also inconclusive where it has surely moved, but by less than the limit.
    if (!compared.is_paired && compared.time->detail.empty()) return;
  }
  if (wanted) result.incomplete.emplace_back("every timing was inconclusive or not comparable");
}

}  // namespace

void judge_paired_times(const DiffOptions& options, Diff& result) {
  const PairedJudge judge(options);
  std::map<std::pair<std::string, std::string>, std::vector<CaseDiff*>> successors;
  for (CaseDiff& compared : result.cases) {
    if (compared.head == nullptr) continue;
    if (!compared.head->timing.paired_with_formers.empty()) {
      successors[{compared.head->op, compared.head->problem}].push_back(&compared);
    } else if (const std::optional<Paired>& paired = compared.head->timing.paired) {
      judge.judge(compared, *paired);
    }
  }
  for (const auto& [problem, cases] : successors) judge.judge_successors(cases);
}

void judge_times(const Run& base, const Run& head, DiffOptions options, Diff& result) {
  if (!options.max_slowdown) options.max_slowdown = head.max_slowdown;
  judge_paired_times(options, result);
  judge_stored_times(base, options, result);
  if (head.is_baseline || head.is_one_of_several_shards()) return;
  const auto was_paired = [](const Record& record) {
    return record.timing.paired || record.is_failure();
  };
  if (!head.against.empty() && std::ranges::none_of(head.records, was_paired)) {
    result.incomplete.emplace_back(
        "nothing was timed against the base: select a shape that runs, or give --no-timing");
  } else {
    require_a_verdict(options, result);
  }
}

}  // namespace kg
