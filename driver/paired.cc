#include "driver/paired.h"

#include <fmt/format.h>

#include "driver/contest.h"
#include "driver/failures.h"
#include "driver/lane.h"
#include "driver/progress.h"
#include "driver/timing.h"
#include "results/statistics.h"

namespace kg {
namespace {

constexpr int kTuningRounds = 5;

void mark_not_comparable(Record& record, std::string reason) {
  record.paired = Paired();
  record.paired->change.timing = Timing::not_comparable;
  record.paired->change.detail = std::move(reason);
}

int tuned_choice(const Plan& plan, const Case& one) {
  Lane lane(plan);
  const Member& member = one.members.front();
  return lane.run(one.suite, lane.request(Verb::tune, one, member), member).front().choice;
}

// One case against its counterpart. Sides alternate, so the head's are the odd ones.
class Duel {
 public:
  Duel(Rig& rig, const Plan& plan, const Case& head, const Base& base, Record& record)
      : rig_(rig), plan_(plan), head_(head), base_(base), record_(record) {}

  // Runs `screen` or `confirm`, and leaves the outcome in the record.
  void run(const std::function<TimeChange(const NextPair&, double)>& test) {
    try {
      if (!contest_) contest_.emplace(rig_, choose_sides());
      const TimeChange change = test([this, &contest = *contest_] { return next_pair(contest); },
                                     slowdown_threshold(plan_, record_.id()));
      set_time(record_, head_ns_, median(contest_->sides()[1].prepare_ns));
      record_.clocks = contest_->sides()[1].clocks;
      record_.paired = {change, base_.name, rounded(median(head_ns_) / change.ratio, 5)};
    } catch (const SideFailed& failed) {
      record_.time_ns.reset();
      record_.samples_ns.clear();
      record_.paired.reset();
      if (failed.side % 2 == 1) return add_failures(plan_, head_, failed.failures, record_);
      mark_not_comparable(record_, "the base failed: " + failed.failures.front().message);
    }
  }

  bool is_suspect() const {
    return record_.paired && record_.paired->change.timing == Timing::slower;
  }
  std::string id() const { return record_.id(); }

 private:
  // Tuning is noisy, and a commit can change the candidates. So where the two builds choose
  // differently, each tries both choices and keeps its better one.
  std::vector<Side> choose_sides() {
    const Case& counterpart = *base_.counterpart(head_);
    std::vector<Side> sides{{&base_.plan, &counterpart, record_.choice},
                            {&plan_, &head_, record_.choice}};
    const int choice = counterpart.variant.prepares ? tuned_choice(base_.plan, counterpart) : 0;
    if (choice == record_.choice) return sides;
    sides.insert(sides.end(), {{&base_.plan, &counterpart, choice}, {&plan_, &head_, choice}});
    Contest trial(rig_, sides);
    std::array<std::vector<double>, 2> gains;
    for (int i = 0; i < kTuningRounds; ++i) {
      const Round round = trial.round();
      for (const std::size_t build : {0, 1})
        gains.at(build).push_back(round.pair(build, build + 2).typical);
    }
    return {sides[median(gains[0]) < 0 ? 2 : 0], sides[median(gains[1]) < 0 ? 3 : 1]};
  }

  Pair next_pair(Contest& contest) {
    const Round round = contest.round();
    head_ns_.push_back(round.nanoseconds(1));
    return round.pair(0, 1);
  }

  Rig& rig_;
  const Plan& plan_;
  const Case& head_;
  const Base& base_;
  Record& record_;
  std::optional<Contest> contest_;
  std::vector<double> head_ns_;
};

}  // namespace

double slowdown_threshold(const Plan& plan, const std::string& id) {
  return threshold_for(plan.config.thresholds, id, &Threshold::slowdown)
      .value_or(plan.selection.strict ? kStrictSlowdown : kDefaultSlowdown);
}

void time_against(const Plan& plan, const std::vector<Base>& bases, Run& run) {
  const std::vector<std::size_t> timed = untimed_cases(plan, run);
  if (timed.empty() || bases.empty()) return;
  Rig rig(plan.selection.threads);
  std::vector<Duel> suspects;
  std::optional<Progress> progress(std::in_place, "pairing", timed.size(), true);
  for (const std::size_t i : timed) {
    const Case& one = plan.cases[i];
    Record& record = run.records[i];
    const auto base =
        std::ranges::find_if(bases, [&](const Base& b) { return b.counterpart(one) != nullptr; });
    if (base == bases.end()) {
      record.paired = {
          {.timing = Timing::not_comparable, .detail = "the base build cannot run it"}};
    } else {
      Duel duel(rig, plan, one, *base, record);
      duel.run(screen);
      if (duel.is_suspect()) suspects.push_back(std::move(duel));
    }
    progress->advance(record.id());
  }
  progress.emplace("confirming", suspects.size(), true);
  for (Duel& duel : suspects) {
    rig.dismiss_residents();
    duel.run([&](const NextPair& next, double threshold) {
      return confirm(next, threshold, suspects.size());
    });
    progress->advance(duel.id());
  }
  run.machine.huge_pages = rig.huge_pages;
}

}  // namespace kg
