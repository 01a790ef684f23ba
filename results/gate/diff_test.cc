#include "results/gate/diff.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "results/gate/accept.h"
#include "results/report/report.h"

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
          .accuracy = {.cases = 1,
                       .probes_version = 1,
                       .inputs = "in",
                       .outputs = "out",
                       .figures = {{"normal", 4096, 0.2}, {"sparse", 4096, 0.1}}},
          .timing = {.time_ns = 100, .testbed = "here"}};
}

Record not_run(Record record, Status status) {
  record.status = status;
  record.accuracy.cases = 0;
  record.accuracy.figures = {};
  record.timing.time_ns = {};
  return record;
}

Run run_of(std::vector<Record> records) {
  Run run{.machine = {.architectures = {"x86_64"}},
          .scope = {.workloads = {"smoke"}},
          .records = std::move(records)};
  for (const Record& record : run.records) run.expected.push_back(record.id());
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
  EXPECT_THAT(after([](Record& r) {
                r.accuracy.figures = {{"normal", 4096, 0.1}, {"sparse", 4096, 0.15}};
              }),
              is(Accuracy::worse, Outcome::fail));
  EXPECT_THAT(after([](Record& r) { r.accuracy.figures[0].rms /= 2; }),
              is(Accuracy::better, Outcome::pass));
  EXPECT_THAT(after([](Record& r) { r.arithmetic.operands = tf32; }),
              is(Accuracy::worse, Outcome::fail));
  EXPECT_THAT(after([](Record& r) { r.peer = true; }), is(Accuracy::worse, Outcome::fail));
  EXPECT_THAT(after([](Record& r) { r.status = Status::crashed; }),
              is(Accuracy::failed, Outcome::fail));
  EXPECT_THAT(after([](Record& r) { r.accuracy.probes_version = 2; }),
              is(Accuracy::added, Outcome::incomplete));
  EXPECT_THAT(after([](Record& r) { r.accuracy.inputs = "other"; }),
              is(Accuracy::added, Outcome::incomplete));
  EXPECT_THAT(after([](Record& r) { r.architecture = "aarch64"; }),
              is(Accuracy::added, Outcome::incomplete));
  EXPECT_THAT(after([](Record& r) { r = not_run(r, Status::unsupported); }),
              is(Accuracy::missing, Outcome::incomplete));
  EXPECT_THAT(after([](Record& r) { r = not_run(r, Status::unavailable); }),
              is(std::nullopt, Outcome::pass));
  EXPECT_THAT(after([](Record& r) { r.timing.time_ns = 200; }), is(Accuracy::same, Outcome::pass));
  EXPECT_THAT(after([](Record& r) { r.timing.time_ns = 1e6; }),
              is(Accuracy::same, Outcome::incomplete));
}

TEST(Diff, APeersDriftIsShownButOnlyItsFailureBlocks) {
  Record peer = record("v");
  peer.peer = true;
  EXPECT_THAT(after([](Record& r) { r.accuracy.figures[0].rms *= 2; }, peer),
              is(Accuracy::worse, Outcome::pass));
  EXPECT_THAT(after([](Record& r) { r.status = Status::failed; }, peer),
              is(Accuracy::failed, Outcome::fail));
  EXPECT_EQ(diff({.is_baseline = true}, run_of({peer})).outcome, Outcome::pass);
}

TEST(Diff, TimesCompareOnlyOnOneTestbed) {
  Record head = record("v");
  head.timing.time_ns = 104;
  const auto timing = [&] {
    return diff(baseline_of({record("v")}), run_of({head})).cases[0].timing();
  };
  EXPECT_EQ(timing(), Timing::same);
  head.timing.testbed = "elsewhere";
  EXPECT_EQ(timing(), Timing::not_comparable);
}

// A baseline in which each case took 100 ns, and a run with these times.
std::pair<kg::Run, kg::Run> timed(const std::vector<double>& times) {
  std::vector<Record> records;
  records.reserve(times.size());
  for (std::size_t i = 0; i < times.size(); ++i) records.push_back(record(fmt::format("v{}", i)));
  const kg::Run baseline = baseline_of(records);
  for (std::size_t i = 0; i < times.size(); ++i) records[i].timing.time_ns = times[i];
  return {baseline, run_of(records)};
}

std::string report_on(const std::vector<double>& times) {
  const auto [baseline, head] = timed(times);
  return diff_report(diff(baseline, head), head, false);
}

TEST(Diff, AShiftThatTheWholeRunSharesIsNeverSlower) {
  using testing::HasSubstr;
  EXPECT_THAT(report_on({178, 180, 180, 182, 260}),
              testing::AllOf(HasSubstr("4 same, 1 inconclusive"),
                             HasSubstr("+80.0% that the whole run shares"), HasSubstr("PASS: 5 ok"),
                             testing::Not(HasSubstr("slower"))));
  EXPECT_THAT(report_on({400, 400}), testing::AllOf(HasSubstr("INCOMPLETE: 2 inconclusive"),
                                                    testing::Not(HasSubstr("slower"))));
}

TEST(Diff, ACaseManyTimesSlowerThanItsNeighboursIsNamedAndNoPass) {
  using testing::HasSubstr;
  EXPECT_THAT(report_on({120, 120, 480}), testing::AllOf(HasSubstr("slower matmul/v2/"),
                                                         HasSubstr("INCOMPLETE: 1 slower, 2 ok")));
  EXPECT_THAT(report_on({100, 400, 400, 400}), HasSubstr("INCOMPLETE: 3 slower, 1 ok"));
  EXPECT_THAT(report_on({25, 25, 25, 100}), HasSubstr("PASS"));
  auto [baseline, head] = timed({100, 400});
  EXPECT_EQ(diff(baseline, head, {.thresholds = {{std::regex("/v1/"), 6, {}}}}).outcome,
            Outcome::pass);
  head.records[1].timing.samples_ns = {110, 400, 400};  // A burst of other work.
  EXPECT_EQ(diff(baseline, head).outcome, Outcome::pass);
}

TEST(Diff, AThresholdIsTheLimitBetweenTwoRuns) {
  const kg::Run base = timed({100, 100}).second;
  const kg::Run head = timed({100, 130}).second;
  EXPECT_EQ(diff(base, head).outcome, Outcome::pass);
  EXPECT_EQ(diff(base, head, {.thresholds = {{std::regex("/v1/"), 1.1, {}}}}).outcome,
            Outcome::fail);
}

TEST(Diff, AThresholdExcusesNoShiftThatWouldNotPassWithoutIt) {
  const kg::Run base = timed({100, 100, 100, 100, 100}).second;
  const kg::Run head = timed({320, 320, 320, 320, 320}).second;
  EXPECT_EQ(diff(base, head, {.thresholds = {{std::regex(""), 1.1, {}}}}).outcome,
            Outcome::incomplete);
}

TEST(Diff, AnInconclusiveTimePassesOnlyIfItLooksHarmless) {
  const auto outcome = [](double ratio, double highest) {
    auto [baseline, head] = timed({100, 100});
    head.records[0].timing.paired = Paired{{Timing::same, 1}};
    head.records[1].timing.paired =
        Paired{.change = {Timing::inconclusive, ratio, 0.9, highest}, .threshold = 1.03};
    return diff(baseline, head).outcome;
  };
  EXPECT_EQ(outcome(1.02, 1.07), Outcome::pass);
  EXPECT_EQ(outcome(1.02, 1.1), Outcome::incomplete);
  EXPECT_EQ(outcome(1.04, 1.07), Outcome::incomplete);
  EXPECT_EQ(outcome(1, 2), Outcome::incomplete);
}

TEST(Diff, NeedsThatALineDoesNotRecordAreThoseOfTheBaseBuild) {
  Record head = record("v");
  head.needs = Needs{64};
  const kg::Run baseline = baseline_of({record("v")});
  EXPECT_EQ(diff(baseline, run_of({head})).outcome, Outcome::pass);
  head.base_needs = Needs{16};
  EXPECT_EQ(diff(baseline, run_of({head})).outcome, Outcome::incomplete);
}

TEST(Diff, StoredTimesBlockOnlyUnderALimit) {
  const kg::Run baseline = baseline_of({record("v")});
  kg::Run head = run_of({record("v")});
  head.records[0].timing.time_ns = 1.12 * record("v").timing.time_ns.value_or(0);
  EXPECT_EQ(diff(baseline, head).outcome, Outcome::pass);
  EXPECT_EQ(diff(baseline, head, {.max_slowdown = 1.1}).outcome, Outcome::fail);
  EXPECT_EQ(diff(baseline, head, {.max_slowdown = 1.15}).outcome, Outcome::pass);
  EXPECT_EQ(
      diff(baseline, head, {.thresholds = {{std::regex("/v/"), 1.2, {}}}, .max_slowdown = 1.1})
          .outcome,
      Outcome::pass);
  head.records[0].timing.testbed = "other";
  EXPECT_EQ(diff(baseline, head, {.max_slowdown = 1.1}).outcome, Outcome::incomplete);
}

TEST(Diff, PairedVerdictsBlockUnlessOfAPeerAndMustNotAllBeInconclusive) {
  const auto outcome = [](Timing first, Timing second, bool second_is_peer = false) {
    std::vector records{record("a"), record("b")};
    records[1].peer = second_is_peer;
    const kg::Run baseline = baseline_of(records);
    records[0].timing.paired = Paired{{first, 1}};
    records[1].timing.paired = Paired{{second, 1}};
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
  untimed.accuracy.figures[0].rms = 0.3;
  untimed.timing.time_ns = {};
  const Acceptance counts = accept(
      run_of({untimed, not_run(record("absent"), Status::unavailable), record("b")}), baseline);
  using enum LineChange::Action;
  EXPECT_THAT(counts.changes, testing::UnorderedElementsAre(
                                  testing::FieldsAre(changed, "matmul/v/4x4:4x4",
                                                     testing::HasSubstr("RMS error is 1.50 times")),
                                  testing::FieldsAre(added, "matmul/b/4x4:4x4",
                                                     testing::HasSubstr("in place of gone")),
                                  testing::FieldsAre(removed, "matmul/gone/4x4:4x4", testing::_)));
  std::vector<std::string> variants(baseline.records.size());
  std::ranges::transform(baseline.records, variants.begin(), &Record::variant);
  ASSERT_THAT(variants, testing::ElementsAre("a", "absent", "b", "v"));
  EXPECT_EQ(baseline.records[3].accuracy.figures[0].rms, 0.3);
  EXPECT_EQ(baseline.records[3].timing.time_ns, 100);
}

TEST(Accept, LeavesALineThatTheGatePasses) {
  auto [baseline, head] = timed({120, 80});
  head.commit = "later";
  head.records[0].accuracy.figures[0].rms *= 1.01;
  head.records[1].accuracy.outputs = "reordered";
  const kg::Run before = baseline;
  EXPECT_THAT(accept(head, baseline).changes, testing::IsEmpty());
  EXPECT_EQ(baseline, before);
  EXPECT_THAT(accept(head, baseline, {.all = true}).changes, testing::SizeIs(2));
  EXPECT_EQ(std::pair(baseline.records[0].accepted.commit, baseline.records[0].timing.time_ns),
            std::pair(head.commit, std::optional(120.0)));
}

TEST(Accept, MovesALinesCommitOnlyOnAPairedVerdict) {
  auto [baseline, head] = timed({100, 400, 400});
  head.commit = "later";
  head.records[0].accuracy.figures[0].rms *= 2;
  head.records[2].timing.paired = Paired{{Timing::slower, 4}};
  EXPECT_THAT(accept(head, baseline).changes, testing::SizeIs(3));
  const auto accepted_at = [](const char* commit) {
    return testing::Field(&Record::accepted, testing::Field(&Provenance::commit, commit));
  };
  EXPECT_THAT(baseline.records,
              testing::ElementsAre(accepted_at(""), accepted_at(""), accepted_at("later")));
}

TEST(Accept, KeepsLinesThatAreNewerOrTooLargeForThisMachine) {
  kg::Run baseline = baseline_of({record("v"), record("large")});
  kg::Run newer = run_of({record("v"), record("large"), record("w")});
  newer.date = "2030-01-02";
  accept(newer, baseline);
  kg::Run older = run_of({record("v"), not_run(record("large"), Status::unsupported)});
  older.records[1].reason = kTooLarge;
  older.date = "2030-01-01";
  EXPECT_EQ(accept(older, baseline).count(LineChange::Action::kept), 2);
  EXPECT_THAT(baseline.records, testing::SizeIs(3));
}

}  // namespace
}  // namespace kg
