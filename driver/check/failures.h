#pragma once
#include "driver/plan/plan.h"

namespace kg {

// Adds failures to the case's record, and sets its status and reason from all that it then has.
// One that names no problem is of the case's only one.
void add_failures(const Plan& plan, const Case& test_case, const std::vector<Failure>& failures,
                  Record& record);

std::string replay_command(const Selection& selection, const std::filesystem::path& suite,
                           const Record& record, const Failure& failure);

}  // namespace kg
