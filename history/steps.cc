#include "history/steps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "base/statistics.h"

namespace kg {
namespace {

constexpr Index kShortest = 3;
constexpr double kSpikeSigmas = 4;
constexpr double kCandidateSigmas = 4;
// Shared among the places where a step could be.
constexpr double kFalseSteps = 0.0005;
constexpr double kLeastNoise = 1e-6;

// From neighbours' differences, which steps and spikes hardly touch.
double rough_noise(const std::vector<double>& values) {
  std::vector<double> gaps(values.size() - 1);
  for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = std::abs(values[i + 1] - values[i]);
  return std::max(median(std::move(gaps)) / 0.9539, kLeastNoise);
}

double median_of_five(const double* v) {
  const double low = std::max(std::min(v[0], v[1]), std::min(v[2], v[3]));
  const double high = std::min(std::max(v[0], v[1]), std::max(v[2], v[3]));
  return std::clamp(v[4], std::min(low, high), std::max(low, high));
}

// A running median keeps the edge of a step.
void remove_spikes(std::vector<double>& values, double noise) {
  const std::vector<double> raw = values;
  for (Index i = 0; i < std::ssize(raw); ++i) {
    const double typical = median_of_five(&raw[std::clamp<Index>(i - 2, 0, std::ssize(raw) - 5)]);
    if (std::abs(raw[i] - typical) > kSpikeSigmas * noise) values[i] = typical;
  }
}

class Segmentation {
 public:
  Segmentation(const std::vector<double>& values, double least)
      : least_(least), origin_(values.front()) {
    for (auto* sums : {&sums_, &squares_, &jumps_}) sums->resize(values.size() + 1);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double value = values[i] - origin_;
      const double jump = i == 0 ? 0 : values[i] - values[i - 1];
      sums_[i + 1] = sums_[i] + value;
      squares_[i + 1] = squares_[i] + value * value;
      jumps_[i + 1] = jumps_[i] + jump * jump;
    }
    bounds_ = {0, std::ssize(values)};
  }

  // The best split of each of many overlapping windows, strongest first (seeded binary
  // segmentation). A window sees a short excursion that the whole series would average away.
  void propose(double noise) {
    const Index size = bounds_.back();
    std::vector<Split> splits;
    for (Index width = 4 * kShortest; width < 3 * size + 4 * kShortest; width *= 3) {
      for (Index first = 0; first == 0 || first + width / 2 < size; first += width / 2) {
        const Split split = best_split(first, std::min(first + width, size));
        if (split.gain > std::pow((size < 50 ? 2 : kCandidateSigmas) * noise, 2))
          splits.push_back(split);
      }
    }
    std::ranges::sort(splits, std::greater(), &Split::gain);
    for (const Split& split : splits) {
      const auto next = std::ranges::upper_bound(bounds_, split.first);
      if (*next >= split.end) bounds_.insert(next, split.at);
    }
  }

  // Drops the weakest bound until every one is beyond chance.
  void prune() {
    while (bounds_.size() > 2) {
      const Noise noise = pooled_noise();
      std::size_t weakest = 1;
      for (std::size_t i = 2; i + 1 < bounds_.size(); ++i) {
        if (strength(i, noise) < strength(weakest, noise)) weakest = i;
      }
      const auto size = static_cast<double>(bounds_.back());
      if (Estimate{strength(weakest, noise), 1, noise.freedom}.chance_above(0) < kFalseSteps / size)
        return;
      bounds_.erase(bounds_.begin() + static_cast<Index>(weakest));
      refit(weakest - 1);
      refit(weakest);
    }
  }

  void refit_all() {
    for (std::size_t i = 1; i + 1 < bounds_.size(); ++i) refit(i);
  }

  Steps result() const {
    Steps found{{}, std::sqrt(pooled_noise().variance)};
    for (std::size_t i = 1; i + 1 < bounds_.size(); ++i) {
      found.steps.push_back({bounds_[i], origin_ + mean(bounds_[i - 1], bounds_[i]),
                             origin_ + mean(bounds_[i], bounds_[i + 1])});
    }
    return found;
  }

 private:
  struct Split {
    Index first, at, end;
    double gain;  // In the sum of squares.
  };
  struct Noise {
    double variance, freedom;
    double persistence;  // How much more a mean varies, because neighbours err alike.
  };

  double mean(Index first, Index end) const {
    return (sums_[end] - sums_[first]) / static_cast<double>(end - first);
  }
  double scatter(Index first, Index end) const {
    return std::max(
        squares_[end] - squares_[first] - mean(first, end) * (sums_[end] - sums_[first]), 0.0);
  }

  Split best_split(Index first, Index end) const {
    Split best{first, first, end, -1};
    const double level = mean(first, end);
    for (Index at = first + kShortest; at <= end - kShortest; ++at) {
      const auto left = static_cast<double>(at - first);
      const double excess = sums_[at] - sums_[first] - level * left;
      const double weight = left * static_cast<double>(end - at);
      if (excess * excess > best.gain * weight) best = {first, at, end, excess * excess / weight};
    }
    best.gain *= static_cast<double>(end - first);
    return best;
  }

  void refit(std::size_t i) {
    if (i == 0 || i + 1 >= bounds_.size()) return;
    const Split split = best_split(bounds_[i - 1], bounds_[i + 1]);
    if (split.gain >= 0) bounds_[i] = split.at;
  }

  Noise pooled_noise() const {
    double scatters = 0;
    double jumps = 0;
    for (std::size_t i = 1; i < bounds_.size(); ++i) {
      scatters += scatter(bounds_[i - 1], bounds_[i]);
      jumps += jumps_[bounds_[i]] - jumps_[bounds_[i - 1] + 1];
    }
    const auto freedom = static_cast<double>(bounds_.back() - std::ssize(bounds_) + 1);
    // Less what chance alone would show.
    const double correlation =
        scatters > 0 ? std::clamp(1 - jumps / (2 * scatters) - 1 / std::sqrt(freedom), 0.0, 0.9)
                     : 0;
    return {std::max(scatters / freedom, kLeastNoise * kLeastNoise), freedom,
            (1 + correlation) / (1 - correlation)};
  }

  // Student's t, against the noise near it if that is the larger; below 1 if the step is too small.
  double strength(std::size_t i, const Noise& noise) const {
    const auto [first, at, end] = std::tuple(bounds_[i - 1], bounds_[i], bounds_[i + 1]);
    const double size = std::abs(mean(at, end) - mean(first, at));
    const double variance = std::max(noise.variance, (scatter(first, at) + scatter(at, end)) /
                                                         static_cast<double>(end - first - 2));
    if (size < std::clamp(4 * std::sqrt(variance), least_ / 3, least_)) return size / least_;
    return size /
           std::sqrt(variance * noise.persistence *
                     (1 / static_cast<double>(at - first) + 1 / static_cast<double>(end - at)));
  }

  double least_, origin_;
  std::vector<double> sums_, squares_, jumps_;
  std::vector<Index> bounds_;  // Where levels start, then the end.
};

}  // namespace

Steps find_steps(std::vector<double> values, double least) {
  if (std::ssize(values) < 2 * kShortest || std::ranges::min(values) == std::ranges::max(values))
    return {};
  const double noise = rough_noise(values);
  remove_spikes(values, std::max(noise, least / 3 / kSpikeSigmas));
  Segmentation segmentation(values, least);
  segmentation.propose(noise);
  segmentation.refit_all();
  segmentation.prune();
  return segmentation.result();
}

}  // namespace kg
