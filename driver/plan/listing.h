// The cases of a plan, and why any of them cannot run here.
#pragma once
#include "driver/plan/plan.h"

namespace kg {

std::string listing_text(const Plan& plan);
std::string listing_json(const Plan& plan);

}  // namespace kg
