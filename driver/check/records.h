// From cases to their records: every problem is checked, and a case's results are pooled.
#pragma once
#include <span>

#include "driver/check/worker_pool.h"

namespace kg {

// A record for each of `cases`, not timed.
std::vector<Record> check_into_records(const Plan& plan, std::span<const Case> cases,
                                       bool show_progress);
// For many small calls, which then need not each start a worker.
std::vector<Record> check_into_records(const Plan& plan, std::span<const Case> cases,
                                       bool show_progress, WorkerPool& workers);

}  // namespace kg
