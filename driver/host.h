// What the driver needs to know about where it runs.
#pragma once
#include <filesystem>
#include <string>
#include <vector>

namespace kg {

int usable_cores();
// What checks may take between them: most of the machine's memory, or of its container's.
double usable_memory();

std::string utc_now();

std::filesystem::path this_program();
inline constexpr const char* kCudaSuite = "kernelgate-cuda";
// The suites that were built or installed with the command.
std::vector<std::filesystem::path> built_in_suites();

}  // namespace kg
