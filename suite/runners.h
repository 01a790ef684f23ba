// A suite's cases as GoogleTest tests and as Google Benchmark benchmarks. Both check through a
// worker, so a kernel that crashes fails one case.
#pragma once
#include "driver/plan/plan.h"

namespace kg {

// Why a required target does not run in this suite, nor could in another of the project's. Empty if
// it does or could.
std::string why_no_suite_runs(const Plan& plan, const std::string& target);

// Each required target is a test too, so that CTest reports it.
Outcome run_as_tests(const Plan& plan);
// Edge sweeps are not timed, so they are tests only.
Outcome run_as_benchmarks(const Plan& plan);

}  // namespace kg
