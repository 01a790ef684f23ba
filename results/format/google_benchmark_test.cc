#include <fmt/format.h>
#include <gmock/gmock.h>

#include <kernelgate/error.h>

#include "base/scratch_folder.h"
#include "results/gate/diff.h"

namespace kg {
namespace {

using testing::HasSubstr;

Run read(const std::string& rows, int cpus = 8) {
  const ScratchFolder folder;
  return read_run(folder.write(
      "b.json",
      fmt::format(R"({{"context":{{"num_cpus":{}}},"benchmarks":[{}]}})", cpus, rows.substr(1))));
}

std::string row(const std::string& name, double time, const std::string& more = "") {
  return fmt::format(R"(,{{"name":"{}","real_time":{}{}}})", name, time, more);
}

std::string repeated(const std::string& name, double time, double spread = 0.01,
                     const std::string& more = "") {
  std::string rows;
  for (int i = -2; i <= 2; ++i) rows += row(name, time * (1 + spread * i), more);
  return rows;
}

std::optional<Timing> timing(const std::string& base, const std::string& head) {
  return diff(read(base), read(head)).cases.at(0).timing();
}

TEST(GoogleBenchmark, NormalisesUnitsAndNeedsEvidence) {
  EXPECT_EQ(timing(repeated("a", 2000), repeated("a", 2, 0.01, R"(,"time_unit":"us","x":NaN)")),
            Timing::same);
  EXPECT_EQ(timing(repeated("a", 100), repeated("a", 120)), Timing::slower);
  EXPECT_EQ(timing(repeated("a", 120), repeated("a", 100)), Timing::faster);
  EXPECT_EQ(timing(repeated("a", 100, 0.2), repeated("a", 120, 0.2)), Timing::inconclusive);
  EXPECT_EQ(timing(repeated("a", 100, 0.2), repeated("a", 100, 0.2)), Timing::inconclusive);
  EXPECT_EQ(diff(read(repeated("a", 100)), read(repeated("a", 100), 4)).cases.at(0).timing(),
            Timing::not_comparable);
}

TEST(GoogleBenchmark, BlocksUnderALimitAndNeverPassesOnTooFewSamples) {
  const kg::Run base = read(repeated("a", 100) + row("b", 100));
  const auto outcome = [&](const std::string& head) {
    return diff(base, read(head), {.max_slowdown = 1.05}).outcome;
  };
  EXPECT_EQ(outcome(repeated("a", 101) + row("b", 100)), Outcome::pass);
  EXPECT_EQ(outcome(repeated("a", 110) + row("b", 100)), Outcome::fail);
  EXPECT_EQ(outcome(repeated("a", 100) + row("b", 200)), Outcome::incomplete);
  const kg::Run single = read(row("b", 100));
  EXPECT_THAT(
      diff_json(diff(single, single)),
      testing::AllOf(HasSubstr(R"({"verdict":"incomplete")"), HasSubstr("too few samples: 1")));
}

TEST(GoogleBenchmark, BlocksASureLargeSlowdownByDefault) {
  const auto outcome = [](const std::string& head, const DiffOptions& options = {}) {
    return diff(read(repeated("a", 100) + repeated("b", 100)), read(head + repeated("b", 100)),
                options)
        .outcome;
  };
  EXPECT_EQ(outcome(repeated("a", 120)), Outcome::pass);
  EXPECT_EQ(outcome(repeated("a", 300)), Outcome::fail);
  EXPECT_EQ(outcome(row("a", 300)), Outcome::incomplete);
  EXPECT_EQ(outcome(repeated("a", 120), {.thresholds = {{std::regex("a"), 1.1, {}}}}),
            Outcome::fail);
  EXPECT_EQ(outcome(repeated("a", 300), {.thresholds = {{std::regex("a"), 4, {}}}}), Outcome::pass);
}

TEST(GoogleBenchmark, AllowsForAModestShiftOfTheWholeFile) {
  const auto all_at = [](double time) {
    std::string rows;
    for (const char* name : {"a", "b", "c", "d", "e"}) rows += repeated(name, time);
    return read(rows);
  };
  const kg::Run base = all_at(100);
  const kg::Run shifted = all_at(140);
  EXPECT_EQ(diff(base, shifted).cases.at(0).timing(), Timing::same);
  EXPECT_EQ(diff(base, shifted, {.max_slowdown = 1.1}).outcome, Outcome::fail);
  using enum Outcome;
  for (const auto& [time, outcome] :
       {std::pair(60, pass), {110, pass}, {160, incomplete}, {190, incomplete}, {210, fail}})
    EXPECT_EQ(diff(base, all_at(time)).outcome, outcome) << time;
  const std::string most =
      repeated("a", 145) + repeated("b", 145) + repeated("c", 145) + repeated("d", 145);
  EXPECT_EQ(diff(base, read(most + repeated("e", 100))).outcome, fail);
}

TEST(GoogleBenchmark, ACounterMayHaveAnyName) {
  std::string counters;
  for (const char* name :
       {"name", "Real_Time", "time_unit", "skipped", "error_occurred", "run_name", "run_type",
        "aggregate_name", "skip_message", "family_index", "iterations", "benchmarks"})
    counters += fmt::format(R"(,"{}":1.5e0)", name);
  EXPECT_EQ(read(repeated("a", 100, 0.01, counters)), read(repeated("a", 100)));
}

TEST(GoogleBenchmark, ASuitesAbsentHardwareIsNoFailure) {
  const std::string absent =
      row("b", 0, R"(,"error_occurred":true,"error_message":"unavailable: no GPU")");
  EXPECT_EQ(diff(read(repeated("a", 100)), read(repeated("a", 100) + absent)).outcome,
            Outcome::pass);
}

TEST(GoogleBenchmark, ReadsAggregatesOldAndNew) {
  const auto aggregate = [](const char* kind, double time) {
    return row(
        fmt::format("a_{}", kind), time,
        fmt::format(
            R"(,"run_name":"a","run_type":"aggregate","aggregate_name":"{}","iterations":10)",
            kind));
  };
  const kg::Run run =
      read(aggregate("mean", 110) + aggregate("median", 100) + aggregate("stddev", 2) +
           aggregate("cv", 0.02) + repeated("old", 7) + row("old_mean", 7) + row("old_stddev", 1) +
           row("geometric_mean", 3) + R"(,{"name":"n_BigO"})");
  ASSERT_THAT(run.records, testing::SizeIs(3));
  EXPECT_EQ(std::tuple(run.records[0].timing.time_ns, run.records[0].timing.repetitions,
                       run.records[0].timing.time_spread),
            std::tuple(100, 10, 0.02));
  EXPECT_THAT(run.records[1].timing.samples_ns, testing::SizeIs(5));
  EXPECT_EQ(run.records[2].id(), "geometric_mean");
}

TEST(GoogleBenchmark, ReportsErrorsSkipsAndRenames) {
  const std::string error = R"(,"error_occurred":true,"error_message":"no input")";
  const kg::Run base = read(repeated("breaks", 5) + row("broken", 0, error) + repeated("skips", 5) +
                            repeated("sort/8", 5));
  const kg::Run head =
      read(repeated("breaks", 5) + row("breaks", 1, error) + row("broken", 0, error) +
           row("skips", 1, R"(,"skipped":true)") + repeated("other", 5) + repeated("Sort/8", 5));
  const Diff result = diff(base, head);
  std::vector<Outcome> outcomes;
  for (const CaseDiff& compared : result.cases) {
    outcomes.push_back(compared.outcome());
    EXPECT_EQ(compared.time, std::nullopt) << compared.id;
  }
  using enum Outcome;
  EXPECT_THAT(outcomes,
              testing::ElementsAre(fail, pass, incomplete, incomplete, incomplete, incomplete));
  EXPECT_THAT(result.cases.back().detail, HasSubstr("nearest new name is Sort/8"));
}

TEST(GoogleBenchmark, ReadsOtherProjectsFiles) {
  const char* data = std::getenv("KERNELGATE_TEST_DATA");
  if (data == nullptr)
    GTEST_SKIP() << "set KERNELGATE_TEST_DATA to a folder that holds google-benchmark/*";
  const auto folder = std::filesystem::path(data) / "google-benchmark";
  for (const auto& [name, benchmarks] : {std::pair("aggregates_only", 20),
                                         {"repetitions", 21},
                                         {"big_o_and_skipped", 15},
                                         {"cudnn_2018", 309},
                                         {"errors_among_repetitions", 5},
                                         {"nan_and_infinity", 1},
                                         {"windows", 19}}) {
    const kg::Run run = read_run(folder / fmt::format("{}.json", name));
    EXPECT_THAT(run.records, testing::SizeIs(benchmarks)) << name;
    EXPECT_NE(diff(run, run, {.max_slowdown = 1.01}).outcome, Outcome::fail) << name;
  }
  EXPECT_THAT([&] { read_run(folder / "truncated.json"); },
              testing::ThrowsMessage<InputError>(HasSubstr("truncated")));
}

}  // namespace
}  // namespace kg
