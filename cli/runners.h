// A suite's cases as GoogleTest tests and as Google Benchmark benchmarks. Both check through a
// worker, so a kernel that crashes fails one case.
#pragma once
#include "driver/plan.h"

namespace kg {

Outcome run_as_tests(const Plan& plan);
// Edge sweeps are not timed, so they are tests only.
Outcome run_as_benchmarks(const Plan& plan);

}  // namespace kg
