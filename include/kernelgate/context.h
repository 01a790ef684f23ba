// What the harness lends to a kernel. It outlives the closure that `prepare` returns.
#pragma once
#include <functional>

#include <kernelgate/device.h>

#pragma GCC visibility push(default)
namespace kg {

class Context {
 public:
  virtual ~Context() = default;

  // Device memory for packed weights: guarded, 64-byte aligned, not initialised.
  template <class T>
  T* allocate(Index count) {
    return static_cast<T*>(allocate_bytes(count * Index{sizeof(T)}, false));
  }
  // The same, but as scratch: its contents are lost between calls. Called from `run`, the n-th
  // request of each call gives the same memory.
  template <class T>
  T* workspace(Index count) {
    return static_cast<T*>(allocate_bytes(count * Index{sizeof(T)}, true));
  }

  // A kernel that asks is also checked at other thread counts.
  virtual int threads() = 0;
  // Calls work(task, thread) for every task below `tasks`, with thread < threads(), and waits.
  // Tasks start with the caller's floating-point settings. A call from inside a task runs its own
  // tasks in turn, with that task's `thread`. Tasks must not write the same memory or wait for each
  // other, unless the variant needs `concurrent_tasks`.
  virtual void parallel_for(Index tasks, const std::function<void(Index, int)>& work) = 0;

  // Autotuning: which of `candidates` ways to use. Each is checked on every problem, and the
  // fastest is timed. All calls of one kernel get the same number, or 0 where they offer too few.
  virtual int choose(int candidates) = 0;

  // That of the variant's target, for copies in `prepare`.
  virtual Device& device() = 0;
  // The stream on which all device work must be launched.
  void* stream() { return device().stream(); }

 private:
  virtual void* allocate_bytes(Index bytes, bool scratch) = 0;
};

}  // namespace kg
#pragma GCC visibility pop
