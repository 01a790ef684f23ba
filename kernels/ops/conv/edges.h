#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include <kernelgate/op.h>

namespace kg {

// Channel and width tails, pairwise window geometry in 1-D to 3-D, long sums and epilogues.
std::vector<std::string> conv_edges(bool transposed, std::uint64_t seed);

// The usual fast paths on the smallest images, fused adds, long axes, and a few large layers.
std::vector<Edge> further_conv_edges(const Op& op, bool transposed, std::uint64_t seed);

}  // namespace kg
