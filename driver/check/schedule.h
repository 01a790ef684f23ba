// Which checks go to one worker together, in what order, and how many may run at once.
#pragma once
#include <limits>
#include <span>

#include "driver/plan/plan.h"

namespace kg {

// One problem of one case.
struct Slot {
  std::size_t case_index, member;
};

// The variants of one suite that can share a reference for one problem.
struct Job {
  std::vector<Slot> slots;
  double operations = 0, memory = 0;
  int most_workers = std::numeric_limits<int>::max();  // That its device serves at once.
};

// Hands out every problem of `cases` once, within the memory. It is not safe across threads.
class Schedule {
 public:
  Schedule(std::span<const Case> cases, double all_memory);

  std::size_t size() const { return jobs_.size(); }
  // Whether the next job fits only once a running one has finished.
  bool must_wait() const;
  // For the worker with this number, from 0. Null if that worker has no more to do.
  Job* start_next(int worker);
  void finish(const Job& job);
  // No further job starts.
  void cancel() { next_ = jobs_.size(); }

 private:
  double all_memory_;
  std::vector<Job> jobs_;
  std::size_t next_ = 0;
  int running_ = 0;
  double memory_in_use_ = 0;
};

}  // namespace kg
