#include "results/diff.h"

#include <gmock/gmock.h>

#include "results/baseline.h"

namespace kg {
namespace {

Record record(const std::string& variant, const std::string& problem = "4x4:4x4") {
  return {.op = "matmul",
          .variant = variant,
          .problem = problem,
          .precision = "f32",
          .suite = "suite",
          .target = "cpu",
          .architecture = "x86_64",
          .workload = "smoke",
          .cases = 1,
          .probes_version = 1,
          .inputs = "in",
          .outputs = "out",
          .figures = {{"normal", 4096, 0.2}, {"sparse", 4096, 0.1}},
          .time_ns = 100,
          .testbed = "here"};
}

Record not_run(Record record, Status status) {
  record.status = status;
  record.cases = 0;
  record.figures = {};
  record.time_ns = {};
  return record;
}

Run run_of(std::vector<Record> records) {
  Run run{.machine = {.architectures = {"x86_64"}},
          .scope = {.workloads = {"smoke"}},
          .records = std::move(records)};
  for (const Record& one : run.records) run.expected.push_back(one.id());
  return run;
}

Run baseline_of(std::vector<Record> records) {
  Run baseline{.is_baseline = true};
  accept(run_of(std::move(records)), baseline);
  return baseline;
}

template <class Change>
std::pair<std::optional<Accuracy>, Outcome> after(Change change, const Record& base = record("v")) {
  Record head = base;
  change(head);
  const Diff result = diff(baseline_of({base, record("w")}), run_of({head, record("w")}));
  return {result.cases.front().accuracy, result.outcome};
}

auto is(std::optional<Accuracy> accuracy, Outcome outcome) {
  return testing::Pair(accuracy, outcome);
}

TEST(Drift, ThresholdFollowsTheSampleCount) {
  const auto judged = [](Index samples, double ratio) {
    return drift({{"p", samples, 1}}, {{"p", samples, ratio}}).accuracy;
  };
  EXPECT_EQ(judged(4096, 1.25), Accuracy::worse);
  EXPECT_EQ(judged(4096, 1.1), Accuracy::same);
  EXPECT_EQ(judged(16384, 1.1), Accuracy::worse);
  EXPECT_EQ(judged(10'000'000, 1.04), Accuracy::same);
  EXPECT_EQ(judged(4096, 0.7), Accuracy::better);
  EXPECT_EQ(drift({{"p", 9, 0}}, {{"p", 9, 1e-9}}).accuracy, Accuracy::worse);
  EXPECT_EQ(drift({{"p", 9, 0}}, {{"p", 9, 0}}).accuracy, Accuracy::same);
}

TEST(Drift, MisroundingShowsWhatTheRmsHides) {
  EXPECT_EQ(drift({{"p", 16416, 1, 0, 30}}, {{"p", 16416, 1, 0, 74}}).accuracy, Accuracy::worse);
  EXPECT_EQ(drift({{"p", 16416, 1, 0, 30}}, {{"p", 16416, 1, 0, 45}}).accuracy, Accuracy::same);
}

TEST(Diff, JudgesEachKindOfChange) {
  EXPECT_THAT(after([](Record&) {}), is(Accuracy::same, Outcome::pass));
  EXPECT_THAT(after([](Record& r) { r.figures = {{"normal", 4096, 0.1}, {"sparse", 4096, 0.15}}; }),
              is(Accuracy::worse, Outcome::fail));
  EXPECT_THAT(after([](Record& r) { r.figures[0].rms /= 2; }), is(Accuracy::better, Outcome::pass));
  EXPECT_THAT(after([](Record& r) { r.arithmetic.operands = tf32; }),
              is(Accuracy::worse, Outcome::fail));
  EXPECT_THAT(after([](Record& r) { r.peer = true; }), is(Accuracy::worse, Outcome::fail));
  EXPECT_THAT(after([](Record& r) { r.status = Status::crashed; }),
              is(Accuracy::failed, Outcome::fail));
  EXPECT_THAT(after([](Record& r) { r.probes_version = 2; }),
              is(Accuracy::added, Outcome::incomplete));
  EXPECT_THAT(after([](Record& r) { r.inputs = "other"; }),
              is(Accuracy::added, Outcome::incomplete));
  EXPECT_THAT(after([](Record& r) { r.architecture = "aarch64"; }),
              is(Accuracy::added, Outcome::incomplete));
  EXPECT_THAT(after([](Record& r) { r = not_run(r, Status::unsupported); }),
              is(Accuracy::missing, Outcome::incomplete));
  EXPECT_THAT(after([](Record& r) { r = not_run(r, Status::unavailable); }),
              is(std::nullopt, Outcome::pass));
  EXPECT_THAT(after([](Record& r) { r.time_ns = 1e6; }), is(Accuracy::same, Outcome::pass));
}

TEST(Diff, APeersDriftIsShownButOnlyItsFailureBlocks) {
  Record peer = record("v");
  peer.peer = true;
  EXPECT_THAT(after([](Record& r) { r.figures[0].rms *= 2; }, peer),
              is(Accuracy::worse, Outcome::pass));
  EXPECT_THAT(after([](Record& r) { r.status = Status::failed; }, peer),
              is(Accuracy::failed, Outcome::fail));
  EXPECT_EQ(diff({.is_baseline = true}, run_of({peer})).outcome, Outcome::pass);
}

TEST(Diff, TimesCompareOnlyOnOneTestbed) {
  Record head = record("v");
  head.time_ns = 200;
  const auto timing = [&] {
    return diff(baseline_of({record("v")}), run_of({head})).cases[0].timing();
  };
  EXPECT_EQ(timing(), Timing::slower);
  head.testbed = "elsewhere";
  EXPECT_EQ(timing(), Timing::not_comparable);
}

TEST(Diff, StoredTimesBlockOnlyUnderALimit) {
  const kg::Run baseline = baseline_of({record("v")});
  kg::Run head = run_of({record("v")});
  head.records[0].time_ns = 1.12 * record("v").time_ns.value_or(0);
  EXPECT_EQ(diff(baseline, head).outcome, Outcome::pass);
  EXPECT_EQ(diff(baseline, head, {.max_slowdown = 1.1}).outcome, Outcome::fail);
  EXPECT_EQ(diff(baseline, head, {.max_slowdown = 1.15}).outcome, Outcome::pass);
  EXPECT_EQ(
      diff(baseline, head, {.thresholds = {{std::regex("/v/"), 1.2, {}}}, .max_slowdown = 1.1})
          .outcome,
      Outcome::pass);
  head.records[0].testbed = "other";
  EXPECT_EQ(diff(baseline, head, {.max_slowdown = 1.1}).outcome, Outcome::incomplete);
}

TEST(Diff, PairedVerdictsBlockUnlessOfAPeerAndMustNotAllBeInconclusive) {
  const auto outcome = [](Timing first, Timing second, bool second_is_peer = false) {
    std::vector records{record("a"), record("b")};
    records[1].peer = second_is_peer;
    const kg::Run baseline = baseline_of(records);
    records[0].paired = Paired{{first, 1}};
    records[1].paired = Paired{{second, 1}};
    return diff(baseline, run_of(records)).outcome;
  };
  EXPECT_EQ(outcome(Timing::same, Timing::slower), Outcome::fail);
  EXPECT_EQ(outcome(Timing::same, Timing::slower, true), Outcome::pass);
  EXPECT_EQ(outcome(Timing::faster, Timing::inconclusive), Outcome::pass);
  EXPECT_EQ(outcome(Timing::inconclusive, Timing::not_comparable), Outcome::incomplete);
  EXPECT_EQ(outcome(Timing::inconclusive, Timing::same, true), Outcome::incomplete);
}

TEST(Diff, ALineIsGoneOnlyIfItWasChosen) {
  const kg::Run baseline = baseline_of({record("v"), record("w")});
  kg::Run head = run_of({record("v")});
  EXPECT_EQ(diff(baseline, head).outcome, Outcome::incomplete);
  head.scope.suites = {"renamed"};
  EXPECT_EQ(diff(baseline, head).outcome, Outcome::incomplete);
  head.scope.variants = "^v$";
  EXPECT_EQ(diff(baseline, head).outcome, Outcome::pass);
  EXPECT_EQ(diff(run_of({record("v"), record("w")}), head).outcome, Outcome::incomplete);
}

TEST(Diff, NamesHardwareThatWasNotVerified) {
  Record gpu = record("g");
  gpu.target = "cuda";
  gpu.architecture = "sm_90";
  const Diff result = diff(baseline_of({record("v"), gpu}), run_of({record("v")}));
  EXPECT_EQ(result.outcome, Outcome::pass);
  EXPECT_THAT(result.unverified, testing::ElementsAre("cuda"));
}

TEST(Diff, OnlyWhollyNewVariantsCanBeAllowed) {
  const kg::Run baseline = baseline_of({record("v")});
  EXPECT_EQ(diff(baseline, run_of({record("v"), record("w")})).outcome, Outcome::incomplete);
  EXPECT_EQ(diff(baseline, run_of({record("v"), record("w")}), {true}).outcome, Outcome::pass);
  EXPECT_EQ(diff(baseline, run_of({record("v"), record("v", "8x8:8x8")}), {true}).outcome,
            Outcome::incomplete);
}

TEST(Diff, MissingDataIsNeverAPass) {
  EXPECT_EQ(diff({.is_baseline = true}, run_of({})).outcome, Outcome::incomplete);
  kg::Run head = run_of({record("v")});
  head.expected.emplace_back("matmul/lost/4x4:4x4");
  EXPECT_EQ(diff(baseline_of({record("v")}), head).outcome, Outcome::incomplete);
}

TEST(Accept, ChangesOnlyWhatTheRunCovers) {
  Record other_workload = record("a", "9x9:9x9");
  other_workload.workload = "bert";
  kg::Run baseline = baseline_of({record("gone"), record("absent"), record("v"), other_workload});
  Record untimed = record("v");
  untimed.figures[0].rms = 0.3;
  untimed.time_ns = {};
  const Acceptance counts = accept(
      run_of({untimed, not_run(record("absent"), Status::unavailable), record("b")}), baseline);
  EXPECT_THAT(counts, testing::FieldsAre(1, 1, 0, 1));
  std::vector<std::string> variants(baseline.records.size());
  std::ranges::transform(baseline.records, variants.begin(), &Record::variant);
  ASSERT_THAT(variants, testing::ElementsAre("a", "absent", "b", "v"));
  EXPECT_EQ(baseline.records[3].figures[0].rms, 0.3);
  EXPECT_EQ(baseline.records[3].time_ns, 100);
}

}  // namespace
}  // namespace kg
