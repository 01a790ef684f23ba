#include <algorithm>

#include <kernelgate/random.h>
#include <kernelgate/sweep.h>

namespace kg {
namespace {

// Tracks which pairs of levels have met. Levels are numbered across all factors.
class PairCover {
 public:
  PairCover(const std::vector<Levels>& factors, std::uint64_t seed) : random_(seed) {
    for (const Levels& levels : factors) {
      first_level_.push_back(std::ssize(values_));
      factor_of_.insert(factor_of_.end(), levels.size(), std::ssize(first_level_) - 1);
      values_.insert(values_.end(), levels.begin(), levels.end());
    }
    first_level_.push_back(levels());
    met_.resize(levels() * levels());
  }

  Index levels() const { return std::ssize(values_); }
  bool wanted(Index a, Index b) const {
    return factor_of_[a] != factor_of_[b] && !met_[a * levels() + b];
  }

  // A row that holds `a` and `b`, and greedily as many other wanted pairs as it can.
  Levels cover(Index a, Index b) {
    std::vector<Index> chosen{a, b};
    for (Index factor = 0; factor + 1 < std::ssize(first_level_); ++factor) {
      if (factor != factor_of_[a] && factor != factor_of_[b]) {
        chosen.push_back(best_level(factor, chosen));
      }
    }
    Levels row(chosen.size());
    for (const Index level : chosen) {
      row[factor_of_[level]] = values_[level];
      for (const Index other : chosen) met_[level * levels() + other] = true;
    }
    return row;
  }

 private:
  Index best_level(Index factor, const std::vector<Index>& chosen) {
    Index best = 0;
    double best_gain = -1;
    for (Index level = first_level_[factor]; level < first_level_[factor + 1]; ++level) {
      const auto pairs = std::ranges::count_if(chosen, [&](Index c) { return wanted(level, c); });
      const double gain = static_cast<double>(pairs) + random_.uniform(draws_++);
      if (gain > best_gain) best = level;
      best_gain = std::max(best_gain, gain);
    }
    return best;
  }

  Random random_;
  Index draws_ = 0;
  std::vector<Index> values_, factor_of_, first_level_;
  std::vector<bool> met_;
};

}  // namespace

std::vector<Levels> pairwise(const std::vector<Levels>& factors, std::uint64_t seed) {
  PairCover pairs(factors, seed);
  std::vector<Levels> rows;
  for (Index a = 0; a < pairs.levels(); ++a) {
    for (Index b = a + 1; b < pairs.levels(); ++b) {
      if (pairs.wanted(a, b)) rows.push_back(pairs.cover(a, b));
    }
  }
  return rows;
}

std::vector<Levels> crossed(const std::vector<Levels>& factors) {
  std::vector<Levels> rows{{}};
  for (const Levels& levels : factors) {
    std::vector<Levels> longer;
    for (const Levels& row : rows) {
      for (const Index level : levels) longer.emplace_back(row).push_back(level);
    }
    rows = std::move(longer);
  }
  return rows;
}

Levels around_powers_of_two(Index first, Index last) {
  Levels levels;
  for (Index power = first; power <= last; power *= 2) {
    levels.insert(levels.end(), {power - 1, power, power + 1});
  }
  return levels;
}

Levels varied(Levels levels, std::uint64_t seed) {
  if (seed == 0) return levels;
  for (Index& level : levels) {
    if (level > 4) level = Random(seed).between(level, level / 2 + 1, 2 * level);
  }
  return levels;
}

}  // namespace kg
