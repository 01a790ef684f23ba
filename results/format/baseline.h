// The accepted values: one sorted file in a folder of the user's repository.
#pragma once
#include <filesystem>

#include "results/format/run_file.h"

namespace kg {

inline constexpr const char* kBaselineName = "baseline.json";
std::filesystem::path baseline_file(const std::filesystem::path& folder);

// Empty if the folder has no baseline yet.
Run read_baseline(const std::filesystem::path& folder);

}  // namespace kg
