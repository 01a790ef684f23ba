// Timing the cases of a run that passed their checks.
#pragma once
#include "bench/measure/ceilings.h"
#include "driver/plan/plan.h"

namespace kg {

// The positions of the cases that can be timed and have no time yet.
std::vector<std::size_t> untimed_cases(const Plan& plan, const Run& run);

// Sets a record's samples and, from them, its time.
void set_time(Record& record, const std::vector<double>& samples_ns, double prepare_ns);

// Times each of untimed_cases by itself.
void time_alone(const Plan& plan, Run& run);

// For all timed records: their place under the machine's ceilings, and notes on what looks wrong.
void review_times(const Plan& plan, Run& run);

// What `ceilings` has measured so far, for this many threads.
std::vector<Ceiling> measured(const Ceilings& ceilings, int threads);

// Why times from these suites would mislead.
std::vector<std::string> build_warnings(const Plan& plan);

}  // namespace kg
