#include "driver/check/schedule.h"

#include <gmock/gmock.h>

namespace kg {
namespace {

using testing::ElementsAre;

constexpr double kAllMemory = 100;

Case case_of(const Member& member, Format format = f32) {
  VariantInfo variant;
  variant.numerics = {format, format, format};
  return {
      .variant = variant, .record = {.op = "matmul", .problem = member.text}, .members = {member}};
}

Case on_a_device(Case test_case, Capacity capacity) {
  test_case.variant.on_host = false;
  test_case.variant.capacity = capacity;
  return test_case;
}

// The cases of each job, as one worker alone would get them.
std::vector<std::vector<std::size_t>> order_of(const std::vector<Case>& cases) {
  Schedule schedule(cases, kAllMemory);
  std::vector<std::vector<std::size_t>> order;
  while (const Job* job = schedule.start_next(0)) {
    order.emplace_back();
    for (const Slot& slot : job->slots) order.back().push_back(slot.case_index);
    schedule.finish(*job);
  }
  return order;
}

TEST(Schedule, VariantsOfOneTypeShareAJob) {
  const Member problem{"a", 1};
  EXPECT_THAT(order_of({case_of(problem), case_of(problem, f16), case_of(problem)}),
              ElementsAre(ElementsAre(0, 2), ElementsAre(1)));
}

TEST(Schedule, LongJobsComeFirstAndThoseOfADeviceLast) {
  EXPECT_THAT(
      order_of({on_a_device(case_of({"a", 9}), {4, 1e9}), case_of({"b", 1}), case_of({"c", 5})}),
      ElementsAre(ElementsAre(2), ElementsAre(1), ElementsAre(0)));
}

TEST(Schedule, AJobWaitsUntilItsMemoryIsFree) {
  const std::vector cases{case_of({"a", 3, 60}), case_of({"b", 2, 40}), case_of({"c", 1, 500})};
  Schedule schedule(cases, kAllMemory);
  const Job* first = schedule.start_next(0);
  EXPECT_FALSE(schedule.must_wait());
  const Job* second = schedule.start_next(1);
  EXPECT_TRUE(schedule.must_wait());
  schedule.finish(*first);
  EXPECT_TRUE(schedule.must_wait());
  schedule.finish(*second);
  EXPECT_FALSE(schedule.must_wait()) << "a job that needs everything runs alone";
}

TEST(Schedule, ADeviceLimitsItsWorkersAndItsMemory) {
  const Capacity capacity{.processes = 2, .bytes = 10};
  const std::vector cases{on_a_device(case_of({"a", 2, 6}), capacity),
                          on_a_device(case_of({"b", 1, 6}), capacity)};
  Schedule schedule(cases, kAllMemory);
  EXPECT_EQ(schedule.start_next(2), nullptr);
  EXPECT_NE(schedule.start_next(1), nullptr);
  EXPECT_TRUE(schedule.must_wait());
  schedule.cancel();
  EXPECT_FALSE(schedule.must_wait());
  EXPECT_EQ(schedule.start_next(0), nullptr);
}

}  // namespace
}  // namespace kg
