// Finding sizes that are accepted, near to wanted ones that are not, when all that is known is yes
// or no.
#pragma once
#include <functional>
#include <optional>

#include <kernelgate/op.h>

namespace kg {

using Accepts = std::function<bool(const std::vector<Index>&)>;

std::vector<Index> values_of(const std::vector<NamedSize>& sizes);

// An odd length above `reach`, by enough that losing what lies beyond it shows in a sum.
inline Index just_past(Index reach, const Random& random) {
  return reach + reach / 64 + 2 * random.between(0, 1, 31) + 1;
}

// A multiple of `step` for a wanted length. Rounding all short lengths up would give one block
// every time, so they stand for every count of blocks that an unrolled loop can leave.
Index in_whole_blocks(Index wanted, Index step);

// Moves `accepted` toward `wanted`, one size at a time, as far as it stays accepted.
std::vector<Index> nearest_accepted(const std::vector<NamedSize>& wanted,
                                    std::vector<Index> accepted, const Accepts& accepts);

// `wanted`, with some of its sizes changed at random to those that kernels like.
std::vector<Index> likely_sizes(const std::vector<NamedSize>& wanted, const Random& random);

}  // namespace kg
