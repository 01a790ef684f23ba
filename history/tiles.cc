#include "history/tiles.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include <kernelgate/hash.h>

namespace kg {
namespace {

// Raised with any change to what `script` writes, since a tile that exists is not written again.
constexpr std::uint64_t kEncoding = 1;
constexpr double kStepsPerLog = 2000;

// An entry for each commit: nothing, null for a failure, or the logarithm less the one before it.
// `figure` gives 0 for a point that has none.
template <class Figure>
void append_list(std::span<const Point> points, Index commit, Figure figure, std::string& text) {
  Index last = 0;
  text += '[';
  for (const Point& point : points) {
    text.append(point.commit - std::exchange(commit, point.commit), ',');
    if (point.failed != 0) {
      text += "null";
    } else if (const float value = figure(point); value > 0) {
      const Index level = std::llround(kStepsPerLog * std::log(value));
      text += fmt::format_int(level - std::exchange(last, level)).c_str();
    }
  }
  text += "],";
}

}  // namespace

Tile::Tile(const History& history, Index row, Index column) : first_commit_(column * kTileCommits) {
  std::uint64_t digest = kEncoding + static_cast<std::uint64_t>(first_commit_);
  bool is_empty = true;
  for (Index i = row * kTileSeries;
       i < std::min((row + 1) * kTileSeries, std::ssize(history.series)); ++i) {
    const auto from = [&](Index commit) {
      return std::ranges::lower_bound(history.series[i].points, commit, {},
                                      [](const Point& point) { return Index{point.commit}; });
    };
    const std::span points =
        rows_.emplace_back(from(first_commit_), from(first_commit_ + kTileCommits));
    digest = hash(std::as_bytes(points), digest);
    is_empty &= points.empty();
  }
  if (!is_empty) name_ = to_hex(digest);
}

std::string Tile::script() const {
  std::string text = fmt::format("addTile(\"{}\",{},[", name_, kStepsPerLog);
  for (const auto& points : rows_) {
    text += '[';
    append_list(points, first_commit_, [](const Point& point) { return point.time_ns; }, text);
    append_list(
        points, first_commit_,
        [](const Point& point) { return point.error < 0 ? 0 : std::max(point.error, 1e-6F); },
        text);
    text += "],\n";
  }
  return text + "]);\n";
}

}  // namespace kg
