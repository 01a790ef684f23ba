#include "bench/measure/processor_time.h"

#include <ctime>
#include <filesystem>

namespace kg {
namespace {

// Above what a pool that is going to sleep takes, and below the share of one helper in two.
constexpr double kRealShare = 0.1;

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

}  // namespace

double processor_seconds() { return seconds_on(CLOCK_PROCESS_CPUTIME_ID); }

bool spreads_over_threads(const std::function<void()>& work) {
  // The caller's readings enclose the others, so that the time of a reading counts as its own.
  const double own_start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  const double start = processor_seconds();
  work();
  const double all = processor_seconds() - start;
  const double own = seconds_on(CLOCK_THREAD_CPUTIME_ID) - own_start;
  return all - own > kRealShare * all;
}

bool has_other_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) > 1;
}

}  // namespace kg
