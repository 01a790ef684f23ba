#include "driver/check/checking.h"

#include <algorithm>
#include <condition_variable>
#include <future>

#include "base/host.h"
#include "base/progress.h"
#include "driver/check/known_failures.h"
#include "driver/check/schedule.h"
#include "driver/check/worker_pool.h"

namespace kg {
namespace {

// A sweep ends after this many lost workers. On a device each takes a second to replace, and on the
// host a tenth of one to give its stack.
constexpr int kMostDeviceRestarts = 4, kMostHostCrashes = 24;

class Checking {
 public:
  Checking(const Plan& plan, std::span<const Case> cases, bool show_progress)
      : plan_(plan),
        cases_(cases),
        schedule_(cases, usable_memory()),
        progress_("checking", schedule_.size(), show_progress),
        tuned_(cases.size()),
        restarts_(cases.size()),
        abandoned_(cases.size()) {
    for (const Case& test_case : cases) results_.emplace_back(test_case.members.size());
  }

  std::vector<MemberResults> run(WorkerPool& own) && {
    if (!plan_.selection.no_timing && !plan_.selection.candidate) tune_on_devices(own);
    const auto count = std::min<std::size_t>(std::max(usable_cores() / plan_.selection.threads, 1),
                                             schedule_.size());
    std::vector<std::future<void>> pools;
    pools.reserve(count);
    for (std::size_t i = 1; i < count; ++i) {
      pools.push_back(std::async(std::launch::async, [this, i] {
        WorkerPool workers(plan_);
        work(workers, static_cast<int>(i));
      }));
    }
    work(own, 0);
    for (auto& workers : pools) workers.get();
    return std::move(results_);
  }

 private:
  // All workers share a device, so tuning needs it alone, and checking does not. A kernel that
  // fails here fails again in its check, which says more.
  void tune_on_devices(WorkerPool& workers) {
    for (std::size_t c = 0; c < cases_.size(); ++c) {
      const Case& test_case = cases_[c];
      if (test_case.variant.on_host || test_case.is_pooled() || test_case.members.empty()) continue;
      const Member& member = test_case.members.front();
      const VariantResult result =
          workers.run(test_case.suite, workers.request(Verb::tune, test_case, member), member)
              .front();
      if (result.failures.empty()) tuned_[c] = result.choice;
    }
  }

  void work(WorkerPool& workers, int number) {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return !schedule_.must_wait(); });
      Job* job = schedule_.start_next(number);
      if (job == nullptr) return;
      std::erase_if(job->slots, [&](const Slot& slot) { return abandoned_[slot.case_index]; });
      lock.unlock();
      try {
        send_to_worker(*job, workers);
      } catch (...) {
        lock.lock();
        schedule_.cancel();
        changed_.notify_all();
        throw;
      }
      lock.lock();
      schedule_.finish(*job);
      changed_.notify_all();
    }
  }

  void send_to_worker(const Job& job, WorkerPool& workers) {
    if (job.slots.empty()) return progress_.advance("");
    const Case& first = cases_[job.slots.front().case_index];
    const Member& member = first.members[job.slots.front().member];
    Request request = workers.request(Verb::check, first, member);
    request.autotune = !first.is_pooled() && !plan_.selection.no_timing;
    request.variants.clear();
    for (const Slot& slot : job.slots) {
      const std::string& variant = cases_[slot.case_index].record.variant;
      request.variants.push_back(variant);
      if (const auto choice = tuned_[slot.case_index]) request.tuned.push_back({variant, *choice});
    }

    std::vector<VariantResult> results = workers.run(first.suite, request, member);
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
    const Case& test_case = cases_[case_index];
    const std::scoped_lock lock(mutex_);
    for (const Failure& failure : failures) {
      if (excuse_for(plan_.config, test_case.record, failure) != nullptr) continue;
      const bool on_host = test_case.variant.on_host;
      if (on_host ? failure.kind == FailureKind::crash : ends_worker(failure.kind))
        ++restarts_[case_index];
      if (is_costly(failure.kind) ||
          restarts_[case_index] >= (on_host ? kMostHostCrashes : kMostDeviceRestarts))
        abandoned_[case_index] = true;
    }
  }

  const Plan& plan_;
  std::span<const Case> cases_;
  Schedule schedule_;
  Progress progress_;
  std::vector<MemberResults> results_;
  std::vector<std::optional<int>> tuned_;

  std::mutex mutex_;  // For the schedule, and all below.
  std::condition_variable changed_;
  std::vector<int> restarts_;
  std::vector<bool> abandoned_;
};

}  // namespace

std::vector<MemberResults> check_in_workers(const Plan& plan, std::span<const Case> cases,
                                            bool show_progress, WorkerPool& workers) {
  return Checking(plan, cases, show_progress).run(workers);
}

}  // namespace kg
