// The threads that the harness lends to kernels.
#pragma once
#include <functional>

#include <kernelgate/format.h>

namespace kg {

struct ParallelOutcome {
  // A task left a helper with another rounding mode, flush-to-zero or trap setting than it found.
  bool changed_fp_controls = false;
};

// Calls work(task, thread) for every task, on the caller and `threads - 1` helpers that stay alive
// between calls. Thread t takes the t-th contiguous share, and starts with the caller's
// floating-point settings. Rethrows an exception from any task.
//
// A call that finds the helpers busy, as one from inside a task does, runs all its tasks on the
// calling thread. From inside a task they keep that task's `thread`, so that no two threads share
// scratch memory that is indexed by it.
ParallelOutcome run_in_parallel(int threads, Index tasks,
                                const std::function<void(Index, int)>& work);

// As if on that many threads, but the calling thread takes each one's share in turn, so any count
// is cheap. `after_share` gets the number of the thread that has just finished.
ParallelOutcome run_in_turn(int threads, Index tasks, const std::function<void(Index, int)>& work,
                            const std::function<void(int)>& after_share);

// Whether this thread is running a task of either.
bool is_in_task();

}  // namespace kg
