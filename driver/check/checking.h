#pragma once
#include <span>

#include "driver/check/worker_pool.h"

namespace kg {

// For each member of a case. Nothing for those left out after the kernel hung or ran out of memory.
using MemberResults = std::vector<std::optional<VariantResult>>;

// Checks on every core, within the usable memory. Returns the results in the order of `cases`.
std::vector<MemberResults> check_in_workers(const Plan& plan, std::span<const Case> cases,
                                            bool show_progress, WorkerPool& workers);

}  // namespace kg
