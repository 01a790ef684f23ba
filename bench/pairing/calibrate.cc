#include "bench/pairing/calibrate.h"

#include <fmt/format.h>

#include <cmath>

#include <kernelgate/error.h>

#include "base/progress.h"
#include "base/statistics.h"
#include "base/table.h"
#include "bench/pairing/interleaved_timer.h"
#include "bench/pairing/paired.h"
#include "driver/run/execute.h"
#include "driver/run/timing.h"

namespace kg {
namespace {

constexpr std::size_t kMostCases = 8;
constexpr int kReplays = 200;
constexpr std::array kSlowdowns{1.015, 1.02, 1.025, 1.03, 1.035, 1.04, 1.05,
                                1.075, 1.1,  1.15,  1.25, 1.5,   2.0};

Timing gate_once(const NextPair& next, double threshold) {
  const TimeChange screened = screen(next, threshold);
  return (is_suspect(screened) ? confirm(next, threshold, 1) : screened).timing;
}

// Spread from the least work to the most.
std::vector<Case> sample_of(const Plan& plan) {
  std::vector<Case> all;
  std::ranges::copy_if(plan.cases, std::back_inserter(all),
                       [](const Case& test_case) { return !test_case.members.empty(); });
  if (std::ranges::any_of(all, [](const Case& test_case) { return !test_case.record.peer; })) {
    std::erase_if(all, [](const Case& test_case) { return test_case.record.peer; });
  }
  if (all.size() <= kMostCases) return all;
  std::ranges::stable_sort(
      all, {}, [](const Case& test_case) { return test_case.record.timing.operations; });
  std::vector<Case> sample;
  sample.reserve(kMostCases);
  for (std::size_t i = 0; i < kMostCases; ++i)
    sample.push_back(all[i * (all.size() - 1) / (kMostCases - 1)]);
  return sample;
}

std::optional<double> least_detectable(const std::vector<Pair>& pairs, double threshold,
                                       TimingResources& resources) {
  std::uniform_int_distribution<std::size_t> any(0, pairs.size() - 1);
  for (const double slowdown : kSlowdowns) {
    const auto replay = [&] {
      const Pair& pair = pairs[any(resources.random)];
      return Pair{pair.typical + std::log(slowdown), pair.total + std::log(slowdown), pair.seconds};
    };
    int missed = 0;
    for (int i = 0; i < kReplays && missed <= kReplays / 20; ++i)
      missed += gate_once(replay, threshold) == Timing::slower ? 0 : 1;
    if (missed <= kReplays / 20) return slowdown;
  }
  return std::nullopt;
}

Sensitivity measure(TimingResources& resources, const Plan& plan, const Case& test_case, int choice,
                    double seconds) {
  Sensitivity result{.id = test_case.record.id(), .detectable = {}};
  const double threshold = slowdown_threshold(plan, result.id);
  InterleavedTimer timer(resources, {{&plan, &test_case, choice}, {&plan, &test_case, choice}});
  std::vector<Pair> pairs;
  std::vector<double> times;
  std::vector<double> logs;
  const auto next = [&] {
    const TimingRound round = timer.round();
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
  result.detectable = least_detectable(pairs, threshold, resources);
  return result;
}

Index sum_of(const MachineCalibration& calibration, Index Sensitivity::* count) {
  Index sum = 0;
  for (const Sensitivity& sensitivity : calibration.cases) sum += sensitivity.*count;
  return sum;
}

// Of the least sensitive case.
std::optional<double> detectable_in_all(const MachineCalibration& calibration) {
  return std::ranges::max(calibration.cases, {},
                          [](const Sensitivity& sensitivity) {
                            return sensitivity.detectable.value_or(HUGE_VAL);
                          })
      .detectable;
}

std::string slowdown_text(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.3g}%", 100 * (*ratio - 1)) : "over 100%";
}

}  // namespace

MachineCalibration calibrate(const Plan& plan, double seconds) {
  MachineCalibration calibration{machine_of(plan), build_warnings(plan), {}};
  if (frequency_scales()) {
    calibration.warnings.emplace_back(
        "warning: frequency scaling is on, so stored times will vary; paired ones allow for it");
  }
  Ceilings ceilings;
  for (const Format format : {f32, bf16, s8}) ceilings.operations(format);
  for (const double kibibytes : {16, 256, 4 << 10, 256 << 10}) ceilings.bandwidth(1024 * kibibytes);
  calibration.machine.ceilings = measured(ceilings, 1);

  const std::vector<Case> cases = sample_of(plan);
  const std::vector<Record> records = check_into_records(plan, cases, true);
  TimingResources resources(plan.selection.threads);
  Progress progress("calibrating", cases.size(), true);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    try {
      if (records[i].status != Status::ok) throw TimedBuildFailed(0, records[i].accuracy.failures);
      calibration.cases.push_back(measure(resources, plan, cases[i], records[i].timing.choice,
                                          seconds / static_cast<double>(cases.size())));
    } catch (const TimedBuildFailed& failed) {
      calibration.warnings.push_back(
          fmt::format("warning: left out {}: {}", records[i].id(), failed.failures.at(0).message));
    }
    progress.advance(records[i].id());
  }
  if (calibration.cases.empty())
    throw InputError("no selected case runs and passes, so there is nothing to calibrate on");
  calibration.machine.huge_pages = resources.huge_pages;
  return calibration;
}

std::string calibration_text(const MachineCalibration& calibration) {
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
  for (const Sensitivity& sensitivity : calibration.cases) {
    cases.add({sensitivity.id, time_text(sensitivity.time_ns),
               fmt::format("{:.2f}%", 100 * sensitivity.pair_noise),
               std::to_string(sensitivity.trials), std::to_string(sensitivity.false_alarms),
               std::to_string(sensitivity.inconclusive), slowdown_text(sensitivity.detectable)});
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

static void fields(JsonWriter& writer, const Sensitivity& sensitivity) {
  writer.required("id", sensitivity.id);
  writer.required("time_ns", sensitivity.time_ns);
  writer.required("pair_noise", sensitivity.pair_noise);
  writer.required("trials", sensitivity.trials);
  writer.required("false_alarms", sensitivity.false_alarms);
  writer.required("inconclusive", sensitivity.inconclusive);
  writer.required("detectable_ratio", sensitivity.detectable);
}

static void fields(JsonWriter& writer, const MachineCalibration& calibration) {
  writer.required("machine", calibration.machine);
  writer.required("warnings", calibration.warnings);
  writer.required("false_alarm_rate",
                  static_cast<double>(sum_of(calibration, &Sensitivity::false_alarms)) /
                      static_cast<double>(sum_of(calibration, &Sensitivity::trials)));
  writer.required("detectable_ratio", detectable_in_all(calibration));
  writer.required("cases", calibration.cases);
}

std::string calibration_json(const MachineCalibration& calibration) {
  return to_json(calibration, true);
}

}  // namespace kg
