#include "kernels/sweep/size_search.h"

#include <algorithm>

namespace kg {
namespace {

constexpr Index kLargestStep = 512;

// Returns the length that was last accepted.
Index nearest_length(Index wanted, Index accepted, const std::function<bool(Index)>& accepts) {
  std::vector<Index> steps;
  for (Index step = 2; step <= kLargestStep; step *= 2) steps.push_back(step);
  steps.insert(std::ranges::lower_bound(steps, accepted), accepted);
  Index refused = wanted;
  for (const Index step : steps) {
    const Index rounded = round_up(wanted, step);
    if (rounded == refused) continue;
    if (accepts(rounded)) {
      const Index in_blocks = in_whole_blocks(wanted, step);
      return in_blocks != rounded && accepts(in_blocks) ? in_blocks : rounded;
    }
    refused = rounded;
  }
  // There may be an upper bound, which is worth meeting.
  for (auto power = static_cast<Index>(binade(static_cast<double>(wanted))); power > accepted;
       power /= 2) {
    if (!accepts(power)) continue;
    Index highest = power;
    for (Index step = power / 2; step > 0; step /= 2)
      highest += highest + step < wanted && accepts(highest + step) ? step : 0;
    return highest;
  }
  return accepted;
}

}  // namespace

std::vector<Index> values_of(const std::vector<NamedSize>& sizes) {
  std::vector<Index> values(sizes.size());
  std::ranges::transform(sizes, values.begin(), &NamedSize::value);
  return values;
}

Index in_whole_blocks(Index wanted, Index step) {
  constexpr Index kMostBlocks = 9;
  if (wanted % step == 0 || wanted > step * kMostBlocks) return round_up(wanted, step);
  return step * (1 + (wanted - 1) % kMostBlocks);
}

std::vector<Index> nearest_accepted(const std::vector<NamedSize>& wanted,
                                    std::vector<Index> accepted, const Accepts& accepts) {
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const auto accepts_value = [&](Index value) {
      std::vector<Index> moved = accepted;
      moved[i] = value;
      return value == accepted[i] || accepts(moved);
    };
    if (accepts_value(wanted[i].value)) {
      accepted[i] = wanted[i].value;
    } else if (wanted[i].reach != 0) {
      accepted[i] = nearest_length(wanted[i].value, accepted[i], accepts_value);
    }
  }
  return accepted;
}

std::vector<Index> likely_sizes(const std::vector<NamedSize>& wanted, const Random& random) {
  static constexpr std::array<Index, 20> kLengths{
      1, 2, 3, 4, 8, 16, 24, 32, 48, 64, 80, 96, 128, 192, 256, 512, 1024, 4096, 100, 1000};
  const auto any_length = [&](Index label) {
    return kLengths.at(random.between(label, 0, kLengths.size() - 1));
  };
  const Index common = any_length(-1);
  std::vector<Index> values = values_of(wanted);
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Random own = random.fork(i);
    if (wanted[i].reach != 0) {
      values[i] =
          std::array{values[i], Index{1}, common, common, any_length(i)}.at(own.between(0, 0, 4));
    } else if (own.between(0, 0, std::ssize(values) / 2) == 0) {
      values[i] = own.between(1, 0, 1);
    }
  }
  return values;
}

}  // namespace kg
