#include <kernelgate/sweep.h>

#include "kernels/sweep/size_search.h"

namespace kg {

std::vector<Edge> long_axes(const Op& op, const std::vector<std::string>& small,
                            std::uint64_t seed) {
  std::vector<Edge> edges;
  for (const std::string& text : small) {
    const auto problem = parse_problem(op, text);
    const std::vector<NamedSize> sizes = problem->sizes();
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i].reach == 0) continue;
      std::vector<Index> values = values_of(sizes);
      values[i] = just_past(sizes[i].reach, Random(seed).fork(std::ssize(edges)));
      edges.push_back({problem->resized(values), true});
    }
  }
  return edges;
}

std::vector<Index> sampled_positions(Index count) {
  constexpr Index kSpread = 4096, kNear = 16, kLast = 256;
  std::vector<Index> positions;
  const auto add = [&](Index first, Index end) {
    for (Index i = std::max<Index>(first, 0); i < std::min(end, count); ++i) positions.push_back(i);
  };
  for (Index i = 0; i < kSpread; ++i)
    positions.push_back(static_cast<Index>(Random(0).uniform(i) * static_cast<double>(count)));
  for (Index power = 1; power <= count; power *= 2) add(power - kNear, power + kNear);
  add(count - kLast, count);
  std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  return positions;
}

}  // namespace kg
