// Whether a base runs the head's code, as when both load one copy of the project's library.
#pragma once
#include "driver/bases/bases.h"

namespace kg {

// Whether the user gave the head's own suites as the base.
bool is_given_as_its_own_base(const Plan& head, const Base& base);

// Makes the run incomplete for each of the project's files that both sides have loaded.
void add_shared_code_gaps(const Plan& head, const Base& base,
                          const std::set<std::filesystem::path>& head_objects,
                          const std::set<std::filesystem::path>& base_objects, Run& run);

}  // namespace kg
