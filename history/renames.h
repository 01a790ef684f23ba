#pragma once
#include "history/history.h"

namespace kg {

// Joins a series that ends to the one that starts at its testbed's next commit, where the gate's
// rule (`former_names`) relates each to the other alone. Otherwise a rename would clear every step
// before it.
void follow_renames(std::vector<Series>& series);

}  // namespace kg
