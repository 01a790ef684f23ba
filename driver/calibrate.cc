#include "driver/calibrate.h"

#include <fmt/format.h>

#include <cmath>

#include "driver/contest.h"
#include "driver/execute.h"
#include "driver/paired.h"
#include "driver/progress.h"
#include "driver/timing.h"
#include "kernels/error.h"
#include "results/statistics.h"
#include "results/table.h"

namespace kg {
namespace {

constexpr std::size_t kMostCases = 8;
constexpr int kReplays = 200;
constexpr std::array kSlowdowns{1.015, 1.02, 1.025, 1.03, 1.035, 1.04, 1.05,
                                1.075, 1.1,  1.15,  1.25, 1.5,   2.0};

Timing gate_once(const NextPair& next, double threshold) {
  const TimeChange screened = screen(next, threshold);
  return (is_suspect(screened, threshold) ? confirm(next, threshold, 1) : screened).timing;
}

// Spread from the least work to the most.
std::vector<Case> sample_of(const Plan& plan) {
  std::vector<Case> all;
  std::ranges::copy_if(plan.cases, std::back_inserter(all),
                       [](const Case& one) { return !one.members.empty(); });
  if (std::ranges::any_of(all, [](const Case& one) { return !one.record.peer; })) {
    std::erase_if(all, [](const Case& one) { return one.record.peer; });
  }
  if (all.size() <= kMostCases) return all;
  std::ranges::stable_sort(all, {}, [](const Case& one) { return one.record.operations; });
  std::vector<Case> sample;
  sample.reserve(kMostCases);
  for (std::size_t i = 0; i < kMostCases; ++i)
    sample.push_back(all[i * (all.size() - 1) / (kMostCases - 1)]);
  return sample;
}

std::optional<double> least_detectable(const std::vector<Pair>& pairs, double threshold, Rig& rig) {
  std::uniform_int_distribution<std::size_t> any(0, pairs.size() - 1);
  for (const double slowdown : kSlowdowns) {
    const auto replay = [&] {
      const Pair& pair = pairs[any(rig.random)];
      return Pair{pair.typical + std::log(slowdown), pair.total + std::log(slowdown), pair.seconds};
    };
    int missed = 0;
    for (int i = 0; i < kReplays && missed <= kReplays / 20; ++i)
      missed += gate_once(replay, threshold) == Timing::slower ? 0 : 1;
    if (missed <= kReplays / 20) return slowdown;
  }
  return std::nullopt;
}

Sensitivity measure(Rig& rig, const Plan& plan, const Case& one, int choice, double seconds) {
  Sensitivity result{.id = one.record.id(), .detectable = {}};
  const double threshold = slowdown_threshold(plan, result.id);
  Contest contest(rig, {{&plan, &one, choice}, {&plan, &one, choice}});
  std::vector<Pair> pairs;
  std::vector<double> times;
  std::vector<double> logs;
  const auto next = [&] {
    const Round round = contest.round();
    seconds -= round.seconds;
    times.push_back(round.nanoseconds(0));
    logs.push_back(std::abs(round.pair(0, 1).typical));
    return pairs.emplace_back(round.pair(0, 1));
  };
  for (; seconds > 0 || pairs.size() < 12; ++result.trials) {
    const Timing timing = gate_once(next, threshold);
    result.false_alarms += timing == Timing::slower ? 1 : 0;
    result.inconclusive += timing == Timing::inconclusive ? 1 : 0;
  }
  result.time_ns = rounded(median(times), 4);
  result.pair_noise = rounded(median(logs) / 0.6745, 2);
  result.detectable = least_detectable(pairs, threshold, rig);
  return result;
}

Index sum_of(const Calibration& calibration, Index Sensitivity::* count) {
  Index sum = 0;
  for (const Sensitivity& one : calibration.cases) sum += one.*count;
  return sum;
}

// Of the least sensitive case.
std::optional<double> detectable_in_all(const Calibration& calibration) {
  return std::ranges::max(calibration.cases, {},
                          [](const Sensitivity& one) { return one.detectable.value_or(HUGE_VAL); })
      .detectable;
}

std::string slowdown_text(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.3g}%", 100 * (*ratio - 1)) : "over 100%";
}

}  // namespace

Calibration calibrate(const Plan& plan, double seconds) {
  Calibration calibration{machine_of(plan), build_warnings(plan), {}};
  if (frequency_scales()) {
    calibration.warnings.emplace_back(
        "warning: frequency scaling is on, so stored times will vary; paired ones allow for it");
  }
  Ceilings ceilings;
  for (const Format format : {f32, bf16, s8}) ceilings.operations(format);
  for (const double kibibytes : {16, 256, 4 << 10, 256 << 10}) ceilings.bandwidth(1024 * kibibytes);
  calibration.machine.ceilings = measured(ceilings, 1);

  const std::vector<Case> cases = sample_of(plan);
  const std::vector<Record> records = verify(plan, cases, true);
  Rig rig(plan.selection.threads);
  Progress progress("calibrating", cases.size(), true);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    try {
      if (records[i].status != Status::ok) throw SideFailed(0, records[i].failures);
      calibration.cases.push_back(measure(rig, plan, cases[i], records[i].choice,
                                          seconds / static_cast<double>(cases.size())));
    } catch (const SideFailed& failed) {
      calibration.warnings.push_back(
          fmt::format("warning: left out {}: {}", records[i].id(), failed.failures.at(0).message));
    }
    progress.advance(records[i].id());
  }
  if (calibration.cases.empty())
    throw InputError("no selected case runs and passes, so there is nothing to calibrate on");
  calibration.machine.huge_pages = rig.huge_pages;
  return calibration;
}

std::string calibration_text(const Calibration& calibration) {
  Table ceilings({"ceiling of one core", ">rate"});
  for (const Ceiling& ceiling : calibration.machine.ceilings) {
    ceilings.add(ceiling.precision.empty()
                     ? std::vector{fmt::format("memory, over {} KiB", ceiling.bytes / 1024),
                                   fmt::format("{:.0f} GB/s", ceiling.rate / 1e9)}
                     : std::vector{ceiling.precision,
                                   rate_text(ceiling.rate, 1e9, ceiling.precision == "int8")});
  }
  Table cases({"case against itself", ">time", ">pair noise", ">gates", ">false alarms",
               ">inconclusive", ">detectable"});
  for (const Sensitivity& one : calibration.cases) {
    cases.add({one.id, time_text(one.time_ns), fmt::format("{:.2f}%", 100 * one.pair_noise),
               std::to_string(one.trials), std::to_string(one.false_alarms),
               std::to_string(one.inconclusive), slowdown_text(one.detectable)});
  }
  std::string text =
      fmt::format("{}; {} pages\n\n{}\n{}\n", printable(calibration.machine.cpu),
                  calibration.machine.huge_pages ? "huge" : "small", ceilings.text(), cases.text());
  for (const std::string& warning : calibration.warnings) text += printable(warning) + '\n';
  return text + fmt::format(
                    "False alarms: {} in {} gates. Smallest slowdown that is blocked 95 times in "
                    "100 on every case: {}.\n",
                    sum_of(calibration, &Sensitivity::false_alarms),
                    sum_of(calibration, &Sensitivity::trials),
                    slowdown_text(detectable_in_all(calibration)));
}

static void fields(JsonWriter& writer, const Sensitivity& one) {
  writer.required("id", one.id);
  writer.required("time_ns", one.time_ns);
  writer.required("pair_noise", one.pair_noise);
  writer.required("trials", one.trials);
  writer.required("false_alarms", one.false_alarms);
  writer.required("inconclusive", one.inconclusive);
  writer.required("detectable_ratio", one.detectable);
}

static void fields(JsonWriter& writer, const Calibration& calibration) {
  writer.required("machine", calibration.machine);
  writer.required("warnings", calibration.warnings);
  writer.required("false_alarm_rate",
                  static_cast<double>(sum_of(calibration, &Sensitivity::false_alarms)) /
                      static_cast<double>(sum_of(calibration, &Sensitivity::trials)));
  writer.required("detectable_ratio", detectable_in_all(calibration));
  writer.required("cases", calibration.cases);
}

std::string calibration_json(const Calibration& calibration) { return to_json(calibration, true); }

}  // namespace kg
