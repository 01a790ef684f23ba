#include "history/renames.h"

#include <algorithm>
#include <utility>

namespace kg {
namespace {

// The series that end just before a commit, and those that start at it.
struct Seam {
  std::vector<Series*> ended, started;
};

}  // namespace

void follow_renames(std::vector<Series>& series) {
  std::map<std::string, std::vector<bool>> commits;  // At which each testbed ran.
  for (const Series& one : series) {
    std::vector<bool>& ran = commits[one.latest.testbed];
    ran.resize(std::max<std::size_t>(ran.size(), one.points.back().commit + 1));
    for (const Point& point : one.points) ran[point.commit] = true;
  }
  // Latest first, so that a chain of renames folds back into its first series.
  std::map<std::pair<std::uint32_t, std::array<std::string, 4>>, Seam, std::greater<>> seams;
  for (Series& one : series) {
    const Record& record = one.latest;
    if (record.is_foreign()) continue;
    const std::vector<bool>& ran = commits[record.testbed];
    const auto at = [&](Index commit) -> Seam& {
      return seams[{static_cast<std::uint32_t>(commit),
                    {record.testbed, record.op, record.problem, record.precision}}];
    };
    const auto next = std::find(ran.begin() + one.points.back().commit + 1, ran.end(), true);
    if (next != ran.end()) at(next - ran.begin()).ended.push_back(&one);
    if (one.points.front().commit > 0) at(one.points.front().commit).started.push_back(&one);
  }
  for (const auto& [place, seam] : seams) {
    if (seam.ended.size() != 1 || seam.started.size() != 1) continue;
    Series& earlier = *seam.ended.front();
    Series later = std::exchange(*seam.started.front(), {});
    earlier.renames = {{earlier.latest.id(), place.first}};
    earlier.renames.insert(earlier.renames.end(), later.renames.begin(), later.renames.end());
    earlier.points.insert(earlier.points.end(), later.points.begin(), later.points.end());
    earlier.latest = std::move(later.latest);
  }
  std::erase_if(series, [](const Series& one) { return one.points.empty(); });
}

}  // namespace kg
