// NumPy's .npz archives, unpacked by the command so that suites link no zip library.
#pragma once
#include <vector>

#include "cli/zip.h"

namespace kg {

// Replaces each FILE.npz with NAME=PATH for all its arrays, and each NAME=FILE.npz with the same
// for the array of that name, or for its only one. The paths last as long as the result.
// Throws InputError.
[[nodiscard]] std::vector<ZipMembers> unpack_archives(std::vector<std::string>& tensors);

}  // namespace kg
