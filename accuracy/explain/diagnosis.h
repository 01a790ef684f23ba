#pragma once
#include <filesystem>
#include <string>

#include "accuracy/check/checker.h"

namespace kg {

// The pattern and map of the wrong elements on the first probe that has any; empty if none does.
// Unless `dump` is empty, writes that probe's tensors there, or else the first probe's.
std::string diagnose(const Problem& problem, const Candidate& candidate,
                     const CheckOptions& options, const std::filesystem::path& dump);

}  // namespace kg
