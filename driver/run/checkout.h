// The user's own checkout: building it, and which commit it is.
#pragma once
#include "driver/plan/config.h"

namespace kg {

// Runs the configured `build`, if there is one, in view. Throws InputError if it fails.
void build_checkout(const Config& config);
// A variable for the environment of any `build`, which may itself run kernelgate.
std::string building_mark(const std::filesystem::path& folder);

struct Checkout {
  std::string commit;  // Empty outside a repository, and before its first commit.
  // The first few tracked files that differ from it, and sources that it lacks. The baseline is not
  // among them, since it changes no code.
  std::vector<std::string> modified_files;
  std::string refusal;  // What git said, if it would not read the repository.
};

// Of the repository that holds the config.
Checkout checkout_of(const Config& config);

}  // namespace kg
