#pragma once
#include "driver/bases/bases.h"

namespace kg {

// Times each case that passed against its counterpart, and stores the verdict in its record. A case
// that no base can run is marked as not comparable, and left without a time. The plan
// says which edge sweeps are timed too.
void time_against(const Plan& plan, const std::vector<Base>& bases, Run& run);

// The ratio from which a paired slowdown of this case blocks.
double slowdown_threshold(const Plan& plan, const std::string& id);

}  // namespace kg
