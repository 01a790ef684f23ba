#include "driver/check/schedule.h"

#include <algorithm>
#include <map>

namespace kg {
namespace {

// Of `all_memory`. On a device, a job claims as large a share as it takes of the device's memory.
double memory_claim(const Case& test_case, const Member& member, double all_memory) {
  const double device_bytes = test_case.variant.capacity.bytes;
  const double on_device = device_bytes > 0 ? member.memory / device_bytes * all_memory : 0;
  return std::min(std::max(member.memory, on_device), all_memory);
}

std::vector<Job> jobs_of(std::span<const Case> cases, double all_memory) {
  std::map<std::tuple<std::size_t, std::string_view, std::string_view, std::string, bool, bool>,
           std::size_t>
      index;
  std::vector<Job> jobs;
  for (std::size_t c = 0; c < cases.size(); ++c) {
    const Case& test_case = cases[c];
    for (std::size_t m = 0; m < test_case.members.size(); ++m) {
      const Member& member = test_case.members[m];
      const auto [entry, added] = index.try_emplace(
          {test_case.suite, test_case.record.op, member.text, test_case.variant.numerics.types(),
           test_case.is_pooled(), member.role == SweepRole::brief},
          jobs.size());
      Job& job = added ? jobs.emplace_back() : jobs[entry->second];
      job.slots.push_back({c, m});
      job.operations = test_case.is_pooled() ? 0 : member.operations;
      job.memory = std::max(job.memory, memory_claim(test_case, member, all_memory));
      if (!test_case.variant.on_host) job.most_workers = test_case.variant.capacity.processes;
    }
  }
  // A device's jobs come last, when the workers that it has no room for can end. Otherwise long
  // jobs come first, so that no core is left waiting for the last one.
  std::ranges::stable_sort(jobs, std::greater(), [](const Job& job) {
    return std::pair(job.most_workers, job.operations);
  });
  return jobs;
}

}  // namespace

Schedule::Schedule(std::span<const Case> cases, double all_memory)
    : all_memory_(all_memory), jobs_(jobs_of(cases, all_memory)) {}

bool Schedule::must_wait() const {
  return next_ < jobs_.size() && running_ > 0 && memory_in_use_ + jobs_[next_].memory > all_memory_;
}

Job* Schedule::start_next(int worker) {
  if (next_ >= jobs_.size() || worker >= jobs_[next_].most_workers) return nullptr;
  Job& job = jobs_[next_++];
  memory_in_use_ += job.memory;
  ++running_;
  return &job;
}

void Schedule::finish(const Job& job) {
  memory_in_use_ -= job.memory;
  --running_;
}

}  // namespace kg
