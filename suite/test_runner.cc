#include <gtest/gtest.h>

#include <algorithm>

#include "driver/check/records.h"
#include "results/report/report.h"
#include "suite/runners.h"

namespace kg {
namespace {

class CaseTest : public testing::Test {
 public:
  CaseTest(const Plan& plan, const Case& test_case, WorkerPool& workers)
      : plan_(plan), case_(test_case), lane_(workers) {}

 private:
  void TestBody() override {
    const Record record = check_into_records(plan_, {&case_, 1}, false, lane_).front();
    ASSERT_FALSE(record.is_failure()) << failure_report(record);
    ASSERT_FALSE(case_.lost_its_device(record)) << record.reason;
    if (record.accuracy.cases == 0) GTEST_SKIP() << name_of(record.status) << ": " << record.reason;
    RecordProperty("problems", std::to_string(record.accuracy.cases));
    if (case_.is_pooled())
      RecordProperty("designed_problems", std::to_string(record.accuracy.designed_cases));
    RecordProperty("worst_z", std::to_string(record.worst_z()));
  }

  const Plan& plan_;
  const Case& case_;
  WorkerPool& lane_;
};

constexpr const char* kRequiredTargets = "required_targets";

constexpr const char* kThinSweeps = "thin_sweeps";

class ThinSweepTest : public testing::Test {
 public:
  explicit ThinSweepTest(const Case& test_case) : case_(test_case) {}

 private:
  void TestBody() override { FAIL() << case_.gap; }

  const Case& case_;
};

class RequiredTargetTest : public testing::Test {
 public:
  RequiredTargetTest(const Plan& plan, const std::string& target) : plan_(plan), target_(target) {}

 private:
  void TestBody() override {
    const std::string gap = why_no_suite_runs(plan_, target_);
    ASSERT_TRUE(gap.empty()) << gap;
  }

  const Plan& plan_;
  const std::string& target_;
};

// A failure outranks a gap. Tests of required targets and thin sweeps are no kernel's fault, and
// check none.
Outcome outcome_of(const testing::UnitTest& tests, const Plan& plan, bool all_passed) {
  bool has_gap = false;
  int passed = 0;
  for (int i = 0; i < tests.total_test_suite_count(); ++i) {
    const testing::TestSuite& suite = *tests.GetTestSuite(i);
    if (std::string_view(suite.name()) == kRequiredTargets ||
        std::string_view(suite.name()) == kThinSweeps) {
      has_gap |= suite.Failed();
    } else if (suite.Failed()) {
      return Outcome::fail;
    } else {
      passed += suite.successful_test_count();
    }
  }
  if (has_gap) return Outcome::incomplete;
  if (!all_passed) return Outcome::fail;
  if (passed > 0 || GTEST_FLAG_GET(list_tests)) return Outcome::pass;
  // A shard may get no test that runs here, and CTest starts each test by itself.
  const bool is_a_part = std::getenv("GTEST_TOTAL_SHARDS") != nullptr;
  const bool any_runs = std::ranges::any_of(
      plan.cases, [](const Case& test_case) { return !test_case.members.empty(); });
  const bool is_of_a_target = GTEST_FLAG_GET(filter).starts_with(kRequiredTargets);
  return (is_a_part && any_runs) || is_of_a_target ? Outcome::pass : Outcome::incomplete;
}

// ':' and '-' are the operators of --gtest_filter.
std::string test_name(std::string problem) {
  std::ranges::replace(problem, ':', '_');
  std::ranges::replace(problem, '-', 'm');
  return problem;
}

}  // namespace

Outcome run_as_tests(const Plan& plan) {
  WorkerPool workers(plan);
  for (const Case& test_case : plan.cases) {
    const Record& record = test_case.record;
    testing::RegisterTest(
        (record.op + "/" + record.variant).c_str(), test_name(record.problem).c_str(), nullptr,
        nullptr, __FILE__, __LINE__,
        [&plan, &test_case, &workers] { return new CaseTest(plan, test_case, workers); });
    if (test_case.gap.empty()) continue;
    testing::RegisterTest(kThinSweeps, record.variant_id().c_str(), nullptr, nullptr, __FILE__,
                          __LINE__, [&test_case] { return new ThinSweepTest(test_case); });
  }
  for (const std::string& target : plan.config.required_targets) {
    testing::RegisterTest(kRequiredTargets, test_name(target).c_str(), nullptr, nullptr, __FILE__,
                          __LINE__,
                          [&plan, &target] { return new RequiredTargetTest(plan, target); });
  }
  const bool all_passed = RUN_ALL_TESTS() == 0;
  return outcome_of(*testing::UnitTest::GetInstance(), plan, all_passed);
}

}  // namespace kg
