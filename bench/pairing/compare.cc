#include "bench/pairing/compare.h"

#include <cmath>
#include <numeric>

#include "base/progress.h"
#include "base/statistics.h"
#include "bench/pairing/interleaved_timer.h"
#include "driver/check/failures.h"
#include "driver/run/execute.h"
#include "driver/run/timing.h"

namespace kg {
namespace {

constexpr std::size_t kFewestRounds = 5, kMostRounds = 20;
constexpr double kSecondsPerProblem = 1.5;
constexpr double kWantedMargin = 0.02;

// Each side against the mean of all in the same sweep, which takes the machine's moods out.
class Relative {
 public:
  explicit Relative(std::size_t sides) : logs_(sides) {}

  void add(const TimingRound& round) {
    std::vector<double> centres(round.logs.front().size());
    for (const auto& logs : round.logs) {
      for (std::size_t j = 0; j < logs.size(); ++j)
        centres[j] += logs[j] / static_cast<double>(logs_.size());
    }
    // A side alone has nothing to be relative to.
    if (logs_.size() == 1) std::ranges::fill(centres, 0);
    for (std::size_t side = 0; side < logs_.size(); ++side) {
      std::vector<double> offsets(centres.size());
      std::ranges::transform(round.logs[side], centres, offsets.begin(), std::minus());
      logs_[side].push_back(median(offsets));
    }
    centres_.push_back(median(centres));
    seconds_ += round.seconds;
  }

  bool is_enough() const {
    if (centres_.size() < kFewestRounds) return false;
    bool is_sharp = true;
    for (std::size_t side = 0; side < logs_.size(); ++side)
      is_sharp &= margin(side) < kWantedMargin;
    return is_sharp || centres_.size() >= kMostRounds || seconds_ > kSecondsPerProblem;
  }
  double margin(std::size_t side) const {
    return trimmed_mean(logs_[side], 0.2).margin(kIntervalChance);
  }
  std::vector<double> nanoseconds(std::size_t side) const {
    std::vector<double> times = logs_[side];
    const double centre = median(centres_);
    for (double& time : times) time = std::exp(time + centre);
    return times;
  }

 private:
  std::vector<std::vector<double>> logs_;
  std::vector<double> centres_;
  double seconds_ = 0;
};

void time_problem(TimingResources& resources, const Plan& plan, std::vector<std::size_t> cases,
                  Run& run) {
  while (!cases.empty()) {
    std::vector<TimedBuild> sides;
    sides.reserve(cases.size());
    for (const std::size_t i : cases)
      sides.push_back({&plan, &plan.cases[i], run.records[i].timing.choice});
    try {
      InterleavedTimer timer(resources, sides);
      Relative relative(sides.size());
      while (!relative.is_enough()) relative.add(timer.round());
      for (std::size_t side = 0; side < sides.size(); ++side) {
        Record& record = run.records[cases[side]];
        set_time(record, relative.nanoseconds(side), median(timer.sides()[side].prepare_ns));
        record.timing.clocks = timer.sides()[side].clocks;
        record.timing.own_threads = timer.sides()[side].own_threads;
        record.timing.time_margin = rounded(std::expm1(relative.margin(side)), 2);
      }
      return;
    } catch (const TimedBuildFailed& failed) {
      const std::size_t i = cases[failed.side];
      add_failures(plan, plan.cases[i], failed.failures, run.records[i]);
      std::erase(cases, i);
    }
  }
}

}  // namespace

Run compare_variants(const Plan& plan) {
  return run_plan(plan, [&](Run& run) {
    std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> problems;
    for (const std::size_t i : untimed_cases(plan, run))
      problems[{run.records[i].op, run.records[i].problem}].push_back(i);
    TimingResources resources(plan.selection.threads);
    Progress progress("comparing", problems.size(), true);
    for (const auto& [problem, cases] : problems) {
      time_problem(resources, plan, cases, run);
      progress.advance(problem.second);
    }
    run.machine.huge_pages = resources.huge_pages;
  });
}

}  // namespace kg
