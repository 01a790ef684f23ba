#include "bench/pairing/paired.h"

#include <fmt/format.h>

#include <deque>

#include "base/progress.h"
#include "base/statistics.h"
#include "bench/pairing/interleaved_timer.h"
#include "driver/bases/shared_code.h"
#include "driver/check/failures.h"
#include "driver/check/worker_pool.h"
#include "driver/run/timing.h"

namespace kg {
namespace {

constexpr int kTuningRounds = 5;

Paired not_comparable(std::string reason) {
  return {{.timing = Timing::not_comparable, .detail = std::move(reason)}};
}

// The problem with the most work among those that both run; null if there is none.
const Member* largest_shared_member(const Case& head, const Case& counterpart) {
  const Member* largest = nullptr;
  for (const Member& member : head.members) {
    if (member.role != SweepRole::drift) continue;
    const bool is_larger = largest == nullptr || member.operations > largest->operations;
    if (is_larger && std::ranges::count(counterpart.members, member.text, &Member::text) != 0)
      largest = &member;
  }
  return largest;
}

Case narrowed_to(Case test_case, const Member& member) {
  test_case.members = {member};
  return test_case;
}

// One case against one counterpart, on their one member. Sides alternate, so the head's are the odd
// ones.
class PairedComparison {
 public:
  PairedComparison(TimingResources& resources, const Plan& plan, Case head, const Base& base,
                   Case counterpart, Record& record)
      : resources_(resources),
        plan_(plan),
        head_(std::move(head)),
        base_(base),
        counterpart_(std::move(counterpart)),
        record_(record),
        threshold_(slowdown_threshold(plan, record.id())) {}

  // Runs `screen` or `confirm`. The record gets the head's time, or its failure.
  void run(const std::function<TimeChange(const NextPair&, double)>& test) {
    if (record_.status != Status::ok) return;
    try {
      InterleavedTimer& timer = timer_ ? *timer_ : set_up();
      const TimeChange change = test([&] { return next_pair(timer); }, threshold_);
      const TimedBuild& head = timer.sides()[1];
      set_time(record_, head_ns_, median(head.prepare_ns));
      record_.timing.clocks = head.clocks;
      record_.timing.own_threads = head.own_threads;
      result_ = {change, base_.name, rounded(median(head_ns_) / change.ratio, 5), threshold_,
                 rounded(median(timer.sides()[0].prepare_ns), 3)};
    } catch (const TimedBuildFailed& failed) {
      record_.timing.time_ns.reset();
      record_.timing.samples_ns.clear();
      result_ = not_comparable("the base failed: " + failed.failures.front().message);
      if (failed.side % 2 == 1) add_failures(plan_, head_, failed.failures, record_);
    }
  }

  bool is_suspect() const { return kg::is_suspect(result_.change); }
  std::string id() const { return record_.id(); }

  // Of several counterparts, `paired` has the kindest. A diff decides which of them count.
  void conclude(Run& run) {
    if (timer_)
      add_shared_code_gaps(plan_, base_, timer_->sides()[1].objects, timer_->sides()[0].objects,
                           run);
    if (record_.status != Status::ok) return;
    if (head_.is_pooled()) {
      std::string& detail = result_.change.detail;
      detail = fmt::format("on {}, since it runs no timed shape{}{}", head_.members.front().text,
                           detail.empty() ? "" : "; ", detail);
    }
    if (counterpart_.record.variant != record_.variant) {
      result_.former = counterpart_.record.variant;
      record_.timing.paired_with_formers.push_back(result_);
    }
    if (!record_.timing.paired || result_.change.ratio < record_.timing.paired->change.ratio)
      record_.timing.paired = result_;
  }

 private:
  std::vector<TimedBuild> sides_with(int choice) const {
    return {{&base_.plan, &counterpart_, choice}, {&plan_, &head_, choice}};
  }

  int tuned_choice_of_base() const {
    int choice = 0;
    resources_.with_all_cores([&] {
      WorkerPool workers(base_.plan);
      const Member& member = counterpart_.members.front();
      const Request request = workers.request(Verb::tune, counterpart_, member);
      choice = workers.run(counterpart_.suite, request, member).front().choice;
    });
    return choice;
  }

  // Tuning is noisy, and a commit can change the candidates. So where the two builds choose
  // differently, each tries both choices and keeps its better one.
  InterleavedTimer& set_up() {
    std::vector<TimedBuild> sides = sides_with(record_.timing.choice);
    InterleavedTimer& first = timer_.emplace(resources_, sides);
    first.survey();
    // A suite that does not state its needs does not count its candidates here either.
    const bool may_choose = first.sides()[0].candidates > 1 ||
                            (counterpart_.variant.prepares && !counterpart_.variant.needs);
    const int choice = may_choose ? tuned_choice_of_base() : record_.timing.choice;
    if (choice == record_.timing.choice) return first;

    timer_.reset();
    std::ranges::copy(sides_with(choice), std::back_inserter(sides));
    InterleavedTimer trial(resources_, sides);
    std::array<std::vector<double>, 2> gains;
    for (int i = 0; i < kTuningRounds; ++i) {
      const TimingRound round = trial.round();
      for (const std::size_t build : {0, 1})
        gains.at(build).push_back(round.pair(build, build + 2).typical);
    }
    return timer_.emplace(resources_, std::vector{sides[median(gains[0]) < 0 ? 2 : 0],
                                                  sides[median(gains[1]) < 0 ? 3 : 1]});
  }

  Pair next_pair(InterleavedTimer& timer) {
    const TimingRound round = timer.round();
    head_ns_.push_back(round.nanoseconds(1));
    return round.pair(0, 1);
  }

  TimingResources& resources_;
  const Plan& plan_;
  Case head_;
  const Base& base_;
  Case counterpart_;
  Record& record_;
  double threshold_;
  std::optional<InterleavedTimer> timer_;
  std::vector<double> head_ns_;
  Paired result_;
};

}  // namespace

double slowdown_threshold(const Plan& plan, const std::string& id) {
  const Selection& selection = plan.selection;
  const double otherwise =
      selection.max_slowdown.value_or(selection.strict ? kStrictSlowdown : kDefaultSlowdown);
  return threshold_for(plan.config.thresholds, id, &Threshold::slowdown).value_or(otherwise);
}

void time_against(const Plan& plan, const std::vector<Base>& bases, Run& run) {
  std::vector<std::size_t> timed = untimed_cases(plan, run);
  for (std::size_t i = 0; i < plan.cases.size(); ++i) {
    if (plan.cases[i].is_paired_on_edges && run.records[i].status == Status::ok) timed.push_back(i);
  }
  if (timed.empty() || bases.empty()) return;
  TimingResources resources(plan.selection.threads);
  std::deque<PairedComparison> comparisons;
  std::optional<Progress> progress(std::in_place, "pairing", timed.size(), true);
  for (const std::size_t i : timed) {
    const Case& test_case = plan.cases[i];
    Record& record = run.records[i];
    const std::size_t before = comparisons.size();
    for (const Base& base : bases) {
      for (const Case* counterpart : base.counterparts(test_case)) {
        const Member* member = largest_shared_member(test_case, *counterpart);
        if (member == nullptr) continue;
        comparisons.emplace_back(resources, plan, narrowed_to(test_case, *member), base,
                                 narrowed_to(*counterpart, *member), record);
        comparisons.back().run(screen);
      }
    }
    if (comparisons.size() == before)
      record.timing.paired = not_comparable("the base build cannot run it");
    progress->advance(record.id());
  }
  const auto suspects =
      static_cast<std::size_t>(std::ranges::count_if(comparisons, &PairedComparison::is_suspect));
  progress.emplace("confirming", suspects, true);
  resources.stop_keeping_residents();
  for (PairedComparison& comparison : comparisons) {
    if (!comparison.is_suspect()) continue;
    comparison.run(
        [&](const NextPair& next, double threshold) { return confirm(next, threshold, suspects); });
    progress->advance(comparison.id());
  }
  for (PairedComparison& comparison : comparisons) comparison.conclude(run);
  run.machine.huge_pages = resources.huge_pages;
}

}  // namespace kg
