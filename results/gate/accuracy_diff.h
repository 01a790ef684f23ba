// One case's accuracy and declarations against those that were accepted.
#pragma once
#include "results/gate/diff.h"

namespace kg {

// Sets all of a CaseDiff but its time. Either record may be null.
CaseDiff compare_accuracy(const Record* base, const Record* head,
                          const std::vector<Threshold>& thresholds);

}  // namespace kg
