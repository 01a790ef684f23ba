#pragma once
#include "driver/plan/selection.h"

namespace kg::model {

// Replaces each of the selection's workloads that is a model's file by that model's layers. `dims`
// read NAME=N. Throws InputError.
void expand_model_workloads(Selection& selection, const std::vector<std::string>& dims);

}  // namespace kg::model
