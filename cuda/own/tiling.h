// How a stencil's product is shared among thread blocks.
#pragma once
#include <array>

#include "cuda/own/stencil.h"

namespace kg::gpu {

// A block has four warps, and takes this many chunks a step.
inline constexpr int kStepChunks = 8;

struct Tile {
  int rows, columns;
  int warps_down;
  int stages;  // Steps that shared memory holds.
};

inline constexpr std::array<Tile, 6> kTiles{{
    {128, 128, 2, 3},
    {128, 64, 2, 3},
    {64, 64, 2, 4},
    {32, 32, 2, 6},
    {128, 16, 4, 3},
    {16, 64, 1, 6},
}};

struct Tiling {
  int tile;          // In kTiles.
  int down, across;  // Tiles in the widest panel.
  int splits;        // Blocks that share the depth of one tile.
};

// Every tile, the likeliest to be fastest first. All split the depth alike, and by the shape alone,
// so neither autotuning nor the GPU's size changes a result.
std::vector<Tiling> tilings_of(const Stencil& stencil);

}  // namespace kg::gpu
