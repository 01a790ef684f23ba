#pragma once
#include "accuracy/example.h"

namespace kg {

// As run_example, where the example's `shape` is a network.
std::string run_network_example(const Example& example);

}  // namespace kg
