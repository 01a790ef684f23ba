// What the driver needs to know about where it runs.
#pragma once
#include <filesystem>
#include <string>
#include <vector>

namespace kg {

// Those that this thread may run on, within its control group's share of time.
int usable_cores();
// What checks may take between them: most of the machine's memory, or of what its control group or
// `ulimit -v` allows.
double usable_memory();

// To the millisecond, so that two runs are never of one moment.
std::string utc_now();

// Whether the folder is a conda or Python environment, or a prefix of kernelgate. Projects keep
// these in their checkouts, but they are not the project's code.
bool is_installed_software(const std::filesystem::path& folder);
// By their names alone. Both are absolute.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

std::filesystem::path this_program();
// Apart from our own kernels, which must start where cuDNN is not installed.
inline constexpr const char* kCudaPeersSuite = "kernelgate-cuda-peers";
// The suites that were built or installed with the command.
std::vector<std::filesystem::path> built_in_suites();

}  // namespace kg
