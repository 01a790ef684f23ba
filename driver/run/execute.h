// Running a plan: every case is checked, and those that pass are then timed one at a time.
#pragma once
#include <functional>

#include "driver/check/records.h"

namespace kg {

// `time_first` may time cases in its own way; the rest are then timed alone.
Run run_plan(const Plan& plan, const std::function<void(Run&)>& time_first = {});

Machine machine_of(const Plan& plan);

// With no records yet.
Run blank_run(const Plan& plan);
// Returns its id.
std::string add_testbed(const Plan& plan, std::size_t suite, const VariantInfo& variant,
                        Machine& machine);

}  // namespace kg
