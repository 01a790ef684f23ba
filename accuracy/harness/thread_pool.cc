#include "accuracy/harness/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <deque>
#include <exception>
#include <optional>
#include <thread>
#include <utility>

#include "accuracy/harness/floating_point.h"

namespace kg {
namespace {

class Helper {
 public:
  Helper() : thread_([this] { serve(); }) {}
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() { start(nullptr); }

  void start(std::function<void()> job) {
    job_ = std::move(job);
    set_busy(1);
  }

  // Left alone, a helper that was started or woken on the caller's core can stay there for longer
  // than a measurement takes, and the two then work in turns.
  void keep_off(int core) {
    if (std::exchange(avoided_core_, core) == core) return;
    cpu_set_t others{};
    sched_getaffinity(0, sizeof others, &others);
    if (CPU_COUNT(&others) > 1) CPU_CLR(core, &others);
    pthread_setaffinity_np(thread_.native_handle(), sizeof others, &others);
  }

  std::exception_ptr finish() {
    wait_while(1);
    return std::exchange(error_, nullptr);
  }

 private:
  // Waking a thread that sleeps takes longer than many a kernel does.
  void wait_while(int busy) const {
    for (int spins = 0; spins < 2000 && busy_ == busy; ++spins) std::this_thread::yield();
    busy_.wait(busy);
  }

  void set_busy(int busy) {
    busy_ = busy;
    busy_.notify_one();
  }

  void serve() {
    for (wait_while(0); job_; wait_while(0)) {
      try {
        job_();
      } catch (...) {
        error_ = std::current_exception();
      }
      set_busy(0);
    }
  }

  int avoided_core_ = -1;
  std::atomic<int> busy_ = 0;
  std::function<void()> job_;
  std::exception_ptr error_;
  std::jthread thread_;
};

// The number under which this thread runs tasks, while it does.
thread_local std::optional<int> own_thread_number;

void run_tasks(Index first, Index end, int thread, const std::function<void(Index, int)>& work) {
  const std::optional<int> outer = std::exchange(own_thread_number, thread);
  try {
    for (Index task = first; task < end; ++task) work(task, thread);
  } catch (...) {
    own_thread_number = outer;
    throw;
  }
  own_thread_number = outer;
}

// Holds the helpers for one call, unless another call has them.
class Reservation {
 public:
  Reservation() : is_granted_(!is_taken().test_and_set()) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (is_granted_) is_taken().clear();
  }

  bool is_granted() const { return is_granted_; }

 private:
  static std::atomic_flag& is_taken() {
    static std::atomic_flag flag;
    return flag;
  }

  bool is_granted_;
};

ParallelOutcome share_out(int threads, Index tasks, const std::function<void(Index, int)>& work) {
  static std::deque<Helper> helpers;
  const auto run_share = [&](int thread) {
    run_tasks(tasks * thread / threads, tasks * (thread + 1) / threads, thread, work);
  };
  const std::fenv_t callers = fp_environment();
  std::atomic<bool> changed_fp_controls = false;
  const auto help = [&](int thread) {
    std::fesetenv(&callers);
    run_share(thread);
    if (fp_controls(fp_environment()) != fp_controls(callers)) changed_fp_controls = true;
  };

  while (std::ssize(helpers) < threads - 1) helpers.emplace_back();
  for (int thread = 1; thread < threads; ++thread) {
    helpers[thread - 1].keep_off(sched_getcpu());
    helpers[thread - 1].start([&help, thread] { help(thread); });
  }
  std::exception_ptr error;
  try {
    run_share(0);
  } catch (...) {
    error = std::current_exception();
  }
  for (int thread = 1; thread < threads; ++thread) {
    if (auto thrown = helpers[thread - 1].finish()) error = std::move(thrown);
  }
  if (error) std::rethrow_exception(error);
  return {changed_fp_controls};
}

}  // namespace

ParallelOutcome run_in_parallel(int threads, Index tasks,
                                const std::function<void(Index, int)>& work) {
  const auto useful_threads = static_cast<int>(std::min<Index>(threads, tasks));
  if (useful_threads > 1 && !own_thread_number) {
    const Reservation reservation;
    if (reservation.is_granted()) return share_out(useful_threads, tasks, work);
  }
  run_tasks(0, tasks, own_thread_number.value_or(0), work);
  return {};
}

ParallelOutcome run_in_turn(int threads, Index tasks, const std::function<void(Index, int)>& work,
                            const std::function<void(int)>& after_share) {
  const Reservation reservation;
  if (!reservation.is_granted() || is_in_task()) return run_in_parallel(1, tasks, work);
  const auto shares = static_cast<int>(std::min<Index>(threads, tasks));
  const std::fenv_t callers = fp_environment();
  ParallelOutcome outcome;
  // Last to first, so that what the caller's own share leaves in its settings stays there.
  for (int thread = shares - 1; thread >= 0; --thread) {
    std::fesetenv(&callers);
    run_tasks(tasks * thread / shares, tasks * (thread + 1) / shares, thread, work);
    after_share(thread);
    if (thread > 0 && fp_controls(fp_environment()) != fp_controls(callers))
      outcome.changed_fp_controls = true;
  }
  return outcome;
}

bool is_in_task() { return own_thread_number.has_value(); }

}  // namespace kg
