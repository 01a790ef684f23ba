#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace kg {

// Channel and width tails, pairwise window geometry in 1-D to 3-D, long sums and epilogues.
std::vector<std::string> conv_edges(bool transposed, std::uint64_t seed);

}  // namespace kg
