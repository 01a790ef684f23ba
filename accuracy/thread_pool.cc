#include "accuracy/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <deque>
#include <exception>
#include <thread>
#include <utility>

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

}  // namespace

void run_in_parallel(int threads, Index tasks, const std::function<void(Index, int)>& work) {
  static std::deque<Helper> helpers;
  const auto used = static_cast<int>(std::min<Index>(threads, tasks));
  const auto share = [&](int thread) {
    for (Index task = tasks * thread / used; task < tasks * (thread + 1) / used; ++task) {
      work(task, thread);
    }
  };
  if (used == 1) share(0);
  if (used <= 1) return;

  while (std::ssize(helpers) < used - 1) helpers.emplace_back();
  for (int thread = 1; thread < used; ++thread) {
    helpers[thread - 1].keep_off(sched_getcpu());
    helpers[thread - 1].start([&share, thread] { share(thread); });
  }
  std::exception_ptr error;
  try {
    share(0);
  } catch (...) {
    error = std::current_exception();
  }
  for (int thread = 1; thread < used; ++thread) {
    if (auto thrown = helpers[thread - 1].finish()) error = std::move(thrown);
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace kg
