#include "cuda/own/tiling.h"

#include <algorithm>

namespace kg::gpu {
namespace {

constexpr Index kProcessors = 132;  // An H100's.
constexpr Index kFewestSteps = 4, kMostSplits = 16;

}  // namespace

std::vector<Tiling> tilings_of(const Stencil& stencil) {
  const Index panels = std::ssize(stencil.panels);
  const Index columns = std::ranges::max_element(stencil.panels, {}, &Panel::columns)->columns;
  const Index steps =
      divide_up(std::ranges::max_element(stencil.panels, {}, &Panel::chunks)->chunks, kStepChunks);
  const Index squares = panels * divide_up(stencil.grid.rows, 64) * divide_up(columns, 64);
  const auto splits = static_cast<int>(
      std::clamp<Index>(std::min(kProcessors / squares, steps / kFewestSteps), 1, kMostSplits));

  std::vector<Tiling> tilings;
  tilings.reserve(kTiles.size());
  for (int i = 0; i < std::ssize(kTiles); ++i) {
    tilings.push_back({i, static_cast<int>(divide_up(stencil.grid.rows, kTiles.at(i).rows)),
                       static_cast<int>(divide_up(columns, kTiles.at(i).columns)), splits});
  }
  // Waves of blocks, each of which multiplies its area and fetches its edges.
  std::ranges::stable_sort(tilings, {}, [&](const Tiling& tiling) {
    const Tile& tile = kTiles.at(tiling.tile);
    return divide_up(panels * tiling.down * tiling.across * splits, kProcessors) *
           (tile.rows * tile.columns + 64 * (tile.rows + tile.columns));
  });
  return tilings;
}

}  // namespace kg::gpu
