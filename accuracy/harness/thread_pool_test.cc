#include "accuracy/harness/thread_pool.h"

#include <gmock/gmock.h>

#include <atomic>
#include <cfenv>
#include <thread>

namespace kg {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(ThreadPool, EachThreadTakesAContiguousShare) {
  std::vector<int> threads(7, -1);
  run_in_parallel(3, 7, [&](Index task, int thread) { threads[task] = thread; });
  EXPECT_THAT(threads, ElementsAre(0, 0, 1, 1, 2, 2, 2));
}

TEST(ThreadPool, NestedTasksRunOnceUnderTheirOuterThread) {
  std::vector<int> threads(6, -1);
  run_in_parallel(3, 3, [&](Index outer, int) {
    run_in_parallel(3, 2, [&](Index inner, int thread) { threads[2 * outer + inner] = thread; });
  });
  EXPECT_THAT(threads, ElementsAre(0, 0, 1, 1, 2, 2));
}

TEST(ThreadPool, AnOnlyTaskKeepsItsNestedOnesToo) {
  std::vector<int> threads(3, -1);
  const auto note_threads = [&] {
    run_in_parallel(3, 3, [&](Index task, int thread) { threads[task] = thread; });
  };
  run_in_parallel(3, 1, [&](Index, int) { note_threads(); });
  EXPECT_THAT(threads, ElementsAre(0, 0, 0));
  note_threads();
  EXPECT_THAT(threads, ElementsAre(0, 1, 2));
}

TEST(ThreadPool, ThreadsOfAKernelsOwnMayCallItAtOnce) {
  constexpr int kCalls = 200;
  std::atomic<int> tasks_done = 0;
  const auto call_often = [&] {
    for (int i = 0; i < kCalls; ++i) run_in_parallel(2, 4, [&](Index, int) { ++tasks_done; });
  };
  {
    const std::jthread first(call_often);
    const std::jthread second(call_often);
  }
  EXPECT_EQ(tasks_done, 2 * kCalls * 4);
}

std::vector<int> rounding_modes_of_tasks() {
  std::vector<int> modes(3);
  run_in_parallel(3, 3, [&](Index task, int) { modes[task] = std::fegetround(); });
  return modes;
}

TEST(ThreadPool, TasksTakeTheCallersRoundingMode) {
  std::fesetround(FE_UPWARD);
  const std::vector<int> modes = rounding_modes_of_tasks();
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(modes, Each(FE_UPWARD));
  EXPECT_THAT(rounding_modes_of_tasks(), Each(FE_TONEAREST));
}

TEST(ThreadPool, AModeLeftOnAHelperIsReportedAndReachesNoLaterCall) {
  const ParallelOutcome outcome = run_in_parallel(3, 3, [](Index, int thread) {
    if (thread == 2) std::fesetround(FE_DOWNWARD);
  });
  EXPECT_TRUE(outcome.changed_fp_controls);
  EXPECT_THAT(rounding_modes_of_tasks(), Each(FE_TONEAREST));
  EXPECT_FALSE(run_in_parallel(3, 3, [](Index, int) {}).changed_fp_controls);
}

TEST(ThreadPool, AnExceptionFromAHelperLeavesThePoolUsable) {
  const auto throw_on_a_helper = [](Index, int thread) {
    if (thread == 1) throw std::range_error("from a task");
  };
  EXPECT_THROW(run_in_parallel(2, 2, throw_on_a_helper), std::range_error);
  std::vector<int> threads(2);
  run_in_parallel(2, 2, [&](Index task, int thread) { threads[task] = thread; });
  EXPECT_THAT(threads, ElementsAre(0, 1));
}

}  // namespace
}  // namespace kg
