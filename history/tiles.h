// A history's points, cut so that a page loads only what it shows: a row of tiles for one case, and
// a column for one commit. A new run changes only the last column.
#pragma once
#include <span>

#include "history/history.h"

namespace kg {

inline constexpr Index kTileSeries = 32, kTileCommits = 128;

class Tile {
 public:
  Tile(const History& history, Index row, Index column);

  // A digest of its contents; empty if it has no point.
  const std::string& name() const { return name_; }
  // The script that hands it to the page; site/data.js reads it.
  std::string script() const;

 private:
  Index first_commit_;
  std::vector<std::span<const Point>> rows_;
  std::string name_;
};

}  // namespace kg
