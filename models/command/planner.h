// `model plan`.
#pragma once
#include "models/command/comparison.h"
#include "models/command/plan_file.h"

namespace kg::model {

struct Planned {
  // The plan as it was run at last. Or, if a kernel is wrong, the modes in which that showed.
  Comparison comparison;
  std::optional<PlanFile> plan = {};  // Only one that kept its budget.
};

Planned plan_precisions(Session& session);

}  // namespace kg::model
