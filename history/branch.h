#pragma once
#include "base/git.h"

namespace kg {

// Gives the store the runs of a branch of `remote`, and that branch the runs of the store. It
// checks nothing out, and tries again if another publisher pushes first. Throws InputError.
void synchronise(const std::filesystem::path& store, const Git& git, const std::string& remote,
                 const std::string& branch);

}  // namespace kg
