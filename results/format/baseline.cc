#include "results/format/baseline.h"

#include <kernelgate/error.h>

namespace kg {

std::filesystem::path baseline_file(const std::filesystem::path& folder) {
  return folder / kBaselineName;
}

Run read_baseline(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder) && !std::filesystem::is_directory(folder)) {
    throw InputError(folder.string() + ": a baseline is a folder, and this is a file");
  }
  const std::filesystem::path file = baseline_file(folder);
  if (!std::filesystem::exists(file)) return {.is_baseline = true};
  Run baseline = read_run(file);
  if (!baseline.is_baseline) {
    throw InputError(file.string() +
                     ":1: this is a run file; `kernelgate accept` makes a baseline");
  }
  return baseline;
}

}  // namespace kg
