#pragma once
#include <span>

#include "driver/plan/plan.h"

namespace kg {

// The entry that excuses `failure` of the record's variant, or null.
const KnownFailure* excuse_for(const Config& config, const Record& record, const Failure& failure);

// A note for each entry that lists a problem which ran and did not fail that way.
std::vector<std::string> outdated_known_failures(const Plan& plan, std::span<const Record> records);

}  // namespace kg
