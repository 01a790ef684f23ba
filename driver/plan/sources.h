// Where a selection's problems come from.
#pragma once
#include <string>
#include <vector>

#include "driver/plan/config.h"
#include "driver/plan/selection.h"
#include "driver/plan/shape_file.h"

namespace kg {

struct Source {
  std::string workload;  // As records name it; empty for shapes typed on the command line.
  std::string op;        // Empty for `edges`, which every op has.
  std::vector<ShapeLine> shapes;
  std::string origin = {};  // file:line, for a workload of the configuration.
};

// Throws InputError. Adds to `notes` what it ignored.
std::vector<Source> sources_of(const Selection& selection, const Config& config,
                               std::vector<std::string>& notes);

}  // namespace kg
