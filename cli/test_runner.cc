#include <gtest/gtest.h>

#include <algorithm>

#include "cli/runners.h"
#include "driver/execute.h"
#include "results/report.h"

namespace kg {
namespace {

class CaseTest : public testing::Test {
 public:
  CaseTest(const Plan& plan, const Case& one, Lane& lane) : plan_(plan), case_(one), lane_(lane) {}

 private:
  void TestBody() override {
    const Record record = verify(plan_, {&case_, 1}, false, lane_).front();
    ASSERT_FALSE(record.is_failure()) << failure_report(record);
    if (record.cases == 0) GTEST_SKIP() << name_of(record.status) << ": " << record.reason;
    RecordProperty("problems", std::to_string(record.cases));
    RecordProperty("worst_z", std::to_string(record.worst_z()));
  }

  const Plan& plan_;
  const Case& case_;
  Lane& lane_;
};

// ':' and '-' are the operators of --gtest_filter.
std::string test_name(std::string problem) {
  std::ranges::replace(problem, ':', '_');
  std::ranges::replace(problem, '-', 'm');
  return problem;
}

}  // namespace

Outcome run_as_tests(const Plan& plan) {
  Lane lane(plan);
  for (const Case& one : plan.cases) {
    const Record& record = one.record;
    testing::RegisterTest((record.op + "/" + record.variant).c_str(),
                          test_name(record.problem).c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [&plan, &one, &lane] { return new CaseTest(plan, one, lane); });
  }
  if (RUN_ALL_TESTS() != 0) return Outcome::fail;
  const bool ran =
      GTEST_FLAG_GET(list_tests) || testing::UnitTest::GetInstance()->test_to_run_count() > 0;
  return ran ? Outcome::pass : Outcome::incomplete;
}

}  // namespace kg
