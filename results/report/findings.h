// A verdict for people, apart from how any format shows it.
#pragma once
#include "results/gate/diff.h"

namespace kg {

struct Finding {
  std::string id;
  Outcome outcome;
  std::string label, detail;
};

struct Findings {
  Outcome outcome;
  std::string headline;
  std::vector<std::string> notes;
  std::vector<Finding> cases;  // Those with news, worst first.
};

// Nothing if the case is as it was.
std::optional<Finding> finding_of(const CaseDiff& compared);

Findings findings_of(const Diff& diff, const Run& head);

}  // namespace kg
