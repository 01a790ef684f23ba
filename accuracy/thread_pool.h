#pragma once
#include <functional>

#include "kernels/format.h"

namespace kg {

// Calls work(task, thread) for every task, on the caller and `threads - 1` helpers that stay alive
// between calls. Thread t takes the t-th contiguous share. Rethrows an exception from any task.
// One call at a time.
void run_in_parallel(int threads, Index tasks, const std::function<void(Index, int)>& work);

}  // namespace kg
