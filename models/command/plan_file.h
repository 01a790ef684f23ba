// A precision for each layer of a model, as `model plan` saves it.
#pragma once
#include <filesystem>

#include "models/graph.h"
#include "models/mode.h"

namespace kg::model {

struct PlanFile {
  struct Choice {
    std::string layer, precision;
  };

  std::string model, backend;
  double min_snr_db = 0, snr_db = 0, time_ns = 0;
  std::vector<Choice> layers = {};
};

std::string plan_text(const PlanFile& plan);
// Throws InputError, also if `is_whole` and the plan names a layer that the graph lacks.
PlanFile read_plan(const std::filesystem::path& path, const Graph& graph, bool is_whole);

Mode mode_of(const PlanFile& plan, std::vector<const AvailableVariant*> available_variants);

}  // namespace kg::model
