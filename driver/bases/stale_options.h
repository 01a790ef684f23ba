#pragma once
#include "driver/bases/bases.h"

namespace kg {

// CMake keeps an option's value when its default changes, so an old build folder does not build
// this commit. A line for each option whose default has changed since the base, and that the head's
// cache has held at the old one since before that.
std::vector<std::string> stale_cmake_options(const Plan& head, const Base& base);

}  // namespace kg
