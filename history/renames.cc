#include "history/renames.h"

#include <algorithm>
#include <utility>

#include "results/gate/renames.h"

namespace kg {
namespace {

// The series of one problem that end just before a commit, and those that start at it.
struct Seam {
  std::set<VariantKind> gone, added;
  std::map<std::string, Series*> by_variant;
};

void join(Series& earlier, Series later, std::uint32_t commit) {
  earlier.renames = {{earlier.latest.id(), commit}};
  earlier.renames.append_range(later.renames);
  earlier.points.append_range(later.points);
  earlier.latest = std::move(later.latest);
}

void join_sure_renames(const Seam& seam, std::uint32_t commit) {
  const FormerNames formers = former_names(seam.gone, seam.added, {});
  std::map<std::string, int> successors;
  for (const auto& [id, names] : formers) {
    for (const std::string& name : names) ++successors[name];
  }
  for (const VariantKind& variant : seam.added) {
    const auto found = formers.find(variant.op + "/" + variant.name);
    if (found == formers.end() || found->second.size() != 1) continue;
    const std::string& former = found->second.front();
    if (successors[former] == 1)
      join(*seam.by_variant.at(former), std::exchange(*seam.by_variant.at(variant.name), {}),
           commit);
  }
}

}  // namespace

void follow_renames(std::vector<Series>& series) {
  std::map<std::string, std::vector<bool>> commits;  // At which each testbed ran.
  for (const Series& line : series) {
    std::vector<bool>& ran = commits[line.latest.timing.testbed];
    ran.resize(std::max<std::size_t>(ran.size(), line.points.back().commit + 1));
    for (const Point& point : line.points) ran[point.commit] = true;
  }
  // Latest first, so that a chain of renames folds back into its first series.
  std::map<std::pair<std::uint32_t, std::array<std::string, 3>>, Seam, std::greater<>> seams;
  for (Series& line : series) {
    const Record& record = line.latest;
    if (record.is_foreign()) continue;
    const std::vector<bool>& ran = commits[record.timing.testbed];
    const VariantKind kind{record.op, record.variant, record.precision, record.target};
    const auto seam_at = [&](Index commit) -> Seam& {
      Seam& seam = seams[{static_cast<std::uint32_t>(commit),
                          {record.timing.testbed, record.op, record.problem}}];
      seam.by_variant[record.variant] = &line;
      return seam;
    };
    const auto next = std::find(ran.begin() + line.points.back().commit + 1, ran.end(), true);
    if (next != ran.end()) seam_at(next - ran.begin()).gone.insert(kind);
    if (line.points.front().commit > 0) seam_at(line.points.front().commit).added.insert(kind);
  }
  for (const auto& [place, seam] : seams) join_sure_renames(seam, place.first);
  std::erase_if(series, [](const Series& line) { return line.points.empty(); });
}

}  // namespace kg
