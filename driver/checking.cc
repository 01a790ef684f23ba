#include "driver/checking.h"

#include <algorithm>
#include <condition_variable>
#include <future>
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
};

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
      // Claiming all memory runs a job alone, as tuning on a shared accelerator needs.
      const bool alone = !one.variant.on_host && !one.is_pooled();
      job.memory = std::max(job.memory, alone ? all_memory : std::min(member.memory, all_memory));
    }
  }
  // Long jobs first, so that no core is left waiting for the last one.
  std::ranges::stable_sort(jobs, std::greater(), &Job::operations);
  return jobs;
}

class Checking {
 public:
  Checking(const Plan& plan, std::span<const Case> cases, bool show_progress)
      : plan_(plan),
        cases_(cases),
        jobs_(jobs_of(cases, all_memory_)),
        progress_("checking", jobs_.size(), show_progress),
        abandoned_(cases.size()) {
    for (const Case& one : cases) results_.emplace_back(one.members.size());
  }

  std::vector<MemberResults> run(Lane& own) && {
    const auto count =
        std::min<std::size_t>(std::max(usable_cores() / plan_.selection.threads, 1), jobs_.size());
    std::vector<std::future<void>> lanes;
    lanes.reserve(count);
    for (std::size_t i = 1; i < count; ++i) {
      lanes.push_back(std::async(std::launch::async, [this] {
        Lane lane(plan_);
        work(lane);
      }));
    }
    work(own);
    for (auto& lane : lanes) lane.get();
    return std::move(results_);
  }

 private:
  void work(Lane& lane) {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] {
        return next_ >= jobs_.size() || running_ == 0 ||
               in_use_ + jobs_[next_].memory <= all_memory_;
      });
      if (next_ >= jobs_.size()) return;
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
    for (const Slot& slot : job.slots)
      request.variants.push_back(cases_[slot.case_index].record.variant);

    std::vector<VariantResult> results = lane.run(first.suite, request, member);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto [case_index, member_index] = job.slots[i];
      for (Failure& failure : results[i].failures) {
        failure.problem = member.text;
        // A sweep has hundreds of shapes, and would wait on each.
        if (is_costly(failure.kind) &&
            excuse_for(plan_.config, cases_[case_index].record, failure) == nullptr) {
          const std::scoped_lock lock(mutex_);
          abandoned_[case_index] = true;
        }
      }
      results_[case_index][member_index] = std::move(results[i]);
    }
    progress_.advance(first.record.op + " " + member.text);
  }

  const Plan& plan_;
  std::span<const Case> cases_;
  double all_memory_ = usable_memory();
  std::vector<Job> jobs_;
  Progress progress_;
  std::vector<MemberResults> results_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t next_ = 0;
  int running_ = 0;
  double in_use_ = 0;
  std::vector<bool> abandoned_;
};

}  // namespace

std::vector<MemberResults> check_cases(const Plan& plan, std::span<const Case> cases,
                                       bool show_progress, Lane& lane) {
  return Checking(plan, cases, show_progress).run(lane);
}

}  // namespace kg
