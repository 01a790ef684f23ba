// NumPy's broadcasting, between lists of sizes that are aligned at their ends.
#pragma once
#include <span>
#include <vector>

#include <kernelgate/format.h>

#pragma GCC visibility push(default)
namespace kg {

// The sizes of the result. Throws InputError if two sizes differ and neither is 1.
std::vector<Index> broadcast(std::span<const Index> a, std::span<const Index> b);

// Which element of an operand of sizes `own` goes to element `position` of a result of sizes
// `whole`. Both count in row-major order.
Index broadcast_source(Index position, std::span<const Index> whole, std::span<const Index> own);

}  // namespace kg
#pragma GCC visibility pop
