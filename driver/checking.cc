#include "driver/checking.h"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <limits>
#include <map>

#include "driver/host.h"
#include "driver/known_failures.h"
#include "driver/lane.h"
#include "driver/progress.h"

namespace kg {
namespace {

struct Slot {
  std::size_t case_index, member;
};

// The variants of one suite that can share a reference for one problem.
struct Job {
  std::vector<Slot> slots;
  double operations = 0, memory = 0;
  int most_lanes = std::numeric_limits<int>::max();  // That its device serves at once.
};

// A sweep on a device ends after this many lost workers, since each takes a second to replace.
constexpr int kMostDeviceRestarts = 4;

// Of `all_memory`. On a device, a job claims as large a share as it takes of the device's memory.
double memory_claim(const Case& one, const Member& member, double all_memory) {
  const double device_bytes = one.variant.capacity.bytes;
  const double on_device = device_bytes > 0 ? member.memory / device_bytes * all_memory : 0;
  return std::min(std::max(member.memory, on_device), all_memory);
}

std::vector<Job> jobs_of(std::span<const Case> cases, double all_memory) {
  std::map<std::tuple<std::size_t, std::string_view, std::string_view, std::string, bool>,
           std::size_t>
      index;
  std::vector<Job> jobs;
  for (std::size_t c = 0; c < cases.size(); ++c) {
    const Case& one = cases[c];
    for (std::size_t m = 0; m < one.members.size(); ++m) {
      const Member& member = one.members[m];
      const auto [entry, added] = index.try_emplace(
          {one.suite, one.record.op, member.text, one.variant.numerics.types(), one.is_pooled()},
          jobs.size());
      Job& job = added ? jobs.emplace_back() : jobs[entry->second];
      job.slots.push_back({c, m});
      job.operations = one.is_pooled() ? 0 : member.operations;
      job.memory = std::max(job.memory, memory_claim(one, member, all_memory));
      if (!one.variant.on_host) job.most_lanes = one.variant.capacity.processes;
    }
  }
  // A device's jobs come last, when the lanes that it has no room for can end. Otherwise long jobs
  // come first, so that no core is left waiting for the last one.
  std::ranges::stable_sort(jobs, std::greater(), [](const Job& job) {
    return std::pair(job.most_lanes, job.operations);
  });
  return jobs;
}

class Checking {
 public:
  Checking(const Plan& plan, std::span<const Case> cases, bool show_progress)
      : plan_(plan),
        cases_(cases),
        jobs_(jobs_of(cases, all_memory_)),
        progress_("checking", jobs_.size(), show_progress),
        tuned_(cases.size()),
        restarts_(cases.size()),
        abandoned_(cases.size()) {
    for (const Case& one : cases) results_.emplace_back(one.members.size());
  }

  std::vector<MemberResults> run(Lane& own) && {
    if (!plan_.selection.no_timing && !plan_.selection.candidate) tune_on_devices(own);
    const auto count =
        std::min<std::size_t>(std::max(usable_cores() / plan_.selection.threads, 1), jobs_.size());
    std::vector<std::future<void>> lanes;
    lanes.reserve(count);
    for (std::size_t i = 1; i < count; ++i) {
      lanes.push_back(std::async(std::launch::async, [this, i] {
        Lane lane(plan_);
        work(lane, static_cast<int>(i));
      }));
    }
    work(own, 0);
    for (auto& lane : lanes) lane.get();
    return std::move(results_);
  }

 private:
  // All workers share a device, so tuning needs it alone, and checking does not. A kernel that
  // fails here fails again in its check, which says more.
  void tune_on_devices(Lane& lane) {
    for (std::size_t c = 0; c < cases_.size(); ++c) {
      const Case& one = cases_[c];
      if (one.variant.on_host || one.is_pooled() || one.members.empty()) continue;
      const Member& member = one.members.front();
      const VariantResult result =
          lane.run(one.suite, lane.request(Verb::tune, one, member), member).front();
      if (result.failures.empty()) tuned_[c] = result.choice;
    }
  }

  void work(Lane& lane, int number) {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] {
        return next_ >= jobs_.size() || running_ == 0 ||
               in_use_ + jobs_[next_].memory <= all_memory_;
      });
      if (next_ >= jobs_.size() || number >= jobs_[next_].most_lanes) return;
      Job& job = jobs_[next_++];
      std::erase_if(job.slots, [&](const Slot& slot) { return abandoned_[slot.case_index]; });
      in_use_ += job.memory;
      ++running_;
      lock.unlock();
      try {
        perform(job, lane);
      } catch (...) {
        lock.lock();
        next_ = jobs_.size();
        changed_.notify_all();
        throw;
      }
      lock.lock();
      in_use_ -= job.memory;
      --running_;
      changed_.notify_all();
    }
  }

  void perform(const Job& job, Lane& lane) {
    if (job.slots.empty()) return progress_.advance("");
    const Case& first = cases_[job.slots.front().case_index];
    const Member& member = first.members[job.slots.front().member];
    Request request = lane.request(Verb::check, first, member);
    request.autotune = !first.is_pooled() && !plan_.selection.no_timing;
    request.variants.clear();
    for (const Slot& slot : job.slots) {
      const std::string& variant = cases_[slot.case_index].record.variant;
      request.variants.push_back(variant);
      if (const auto choice = tuned_[slot.case_index]) request.tuned.push_back({variant, *choice});
    }

    std::vector<VariantResult> results = lane.run(first.suite, request, member);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto [case_index, member_index] = job.slots[i];
      for (Failure& failure : results[i].failures) {
        failure.problem = member.text;
      }
      abandon_if_costly(case_index, results[i].failures);
      results_[case_index][member_index] = std::move(results[i]);
    }
    progress_.advance(first.record.op + " " + member.text);
  }

  // A sweep has hundreds of shapes, and would wait on each.
  void abandon_if_costly(std::size_t case_index, const std::vector<Failure>& failures) {
    const Case& one = cases_[case_index];
    const std::scoped_lock lock(mutex_);
    for (const Failure& failure : failures) {
      if (excuse_for(plan_.config, one.record, failure) != nullptr) continue;
      if (!one.variant.on_host && ends_worker(failure.kind)) ++restarts_[case_index];
      if (is_costly(failure.kind) || restarts_[case_index] >= kMostDeviceRestarts)
        abandoned_[case_index] = true;
    }
  }

  const Plan& plan_;
  std::span<const Case> cases_;
  double all_memory_ = usable_memory();
  std::vector<Job> jobs_;
  Progress progress_;
  std::vector<MemberResults> results_;
  std::vector<std::optional<int>> tuned_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t next_ = 0;
  int running_ = 0;
  double in_use_ = 0;
  std::vector<int> restarts_;
  std::vector<bool> abandoned_;
};

}  // namespace

std::vector<MemberResults> check_cases(const Plan& plan, std::span<const Case> cases,
                                       bool show_progress, Lane& lane) {
  return Checking(plan, cases, show_progress).run(lane);
}

}  // namespace kg
