#pragma once
#include <filesystem>
#include <string>
#include <vector>

namespace kg {

// Fills each submodule of the commit that `tree` is at from the objects that `checkout` has of it,
// and likewise within those. One that the checkout never had stays empty, and its path is returned.
// Only a commit that the checkout's copy lacks is fetched. Changes nothing in the checkout. Throws
// InputError.
std::vector<std::string> fill_submodules(const std::filesystem::path& tree,
                                         const std::filesystem::path& checkout);

}  // namespace kg
