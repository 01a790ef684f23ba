#include "results/format/record.h"

#include <algorithm>

namespace kg {

std::vector<std::string> Record::workloads() const {
  std::vector<std::string> all = other_workloads;
  if (!workload.empty()) all.insert(all.begin(), workload);
  return all;
}

double Record::worst_z() const {
  double worst = 0;
  for (const ErrorStats& entry : accuracy.figures) worst = std::max(worst, entry.worst_z);
  return worst;
}

std::string sweep_size_text(Index taken, Index designed) {
  return std::to_string(taken) + (designed == 0 ? "" : " of " + std::to_string(designed)) +
         " problems";
}

}  // namespace kg
