// Running a plan: every case is checked, and those that pass are then timed one at a time.
#pragma once
#include <span>

#include "driver/lane.h"

namespace kg {

// A record for each of `cases`, not timed.
std::vector<Record> verify(const Plan& plan, std::span<const Case> cases, bool show_progress);
// For many small calls, which then need not each start a worker.
std::vector<Record> verify(const Plan& plan, std::span<const Case> cases, bool show_progress,
                           Lane& lane);

// `time_first` may time cases in its own way; the rest are then timed alone.
Run execute(const Plan& plan, const std::function<void(Run&)>& time_first = {});

Machine machine_of(const Plan& plan);

// With no records yet.
Run blank_run(const Plan& plan);
// Returns its id.
std::string add_testbed(const Plan& plan, std::size_t suite, const VariantInfo& variant,
                        Machine& machine);

}  // namespace kg
