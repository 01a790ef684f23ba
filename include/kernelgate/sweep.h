// Building blocks for an op's `edges` workload.
#pragma once
#include <cstdint>
#include <vector>

#include <kernelgate/op.h>

#pragma GCC visibility push(default)
namespace kg {

// The values that one factor of a shape, such as a size or a stride, takes.
using Levels = std::vector<Index>;

// Rows of one level per factor, in which every two levels of different factors meet at least
// once. Other seeds give other rows.
std::vector<Levels> pairwise(const std::vector<Levels>& factors, std::uint64_t seed);

// One below, at and one above each power of two from `first` to `last`.
Levels around_powers_of_two(Index first, Index last);

// For seed 0, `levels`. Otherwise each level above 4 moves at random, up to twice its size.
Levels varied(Levels levels, std::uint64_t seed);

// Every combination of one level per factor.
std::vector<Levels> crossed(const std::vector<Levels>& factors);

// Brief edges: each of these small problems, with each length in turn just past its reach.
std::vector<Edge> long_axes(const Op& op, const std::vector<std::string>& small,
                            std::uint64_t seed);

// Which of `count` elements or rows a sampled reference gives, in order: some from all over, and
// all that are near the end or near a power of two.
std::vector<Index> sampled_positions(Index count);

}  // namespace kg
#pragma GCC visibility pop
