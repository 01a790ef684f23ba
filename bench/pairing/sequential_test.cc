#include "bench/pairing/sequential.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include <kernelgate/random.h>

namespace kg {
namespace {

// Pairs of 30 ms, of which one in ten is far off.
NextPair noisy(double ratio, double noise, Index seed, double total_ratio = 1) {
  return [=, random = Random(seed), i = Index{0}]() mutable {
    const double error = noise * random.normal(i) * (random.uniform(~i) < 0.1 ? 8 : 1);
    ++i;
    return Pair{std::log(ratio) + error, std::log(ratio * total_ratio) + 3 * error, 0.03};
  };
}

int blocks_in(int trials, double ratio, double noise, double threshold, double total_ratio = 1) {
  int blocks = 0;
  for (int i = 0; i < trials; ++i) {
    const bool blocked =
        is_suspect(screen(noisy(ratio, noise, 2 * Index{i}, total_ratio), threshold)) &&
        confirm(noisy(ratio, noise, 2 * Index{i} + 1, total_ratio), threshold, 1).timing ==
            Timing::slower;
    blocks += blocked ? 1 : 0;
  }
  return blocks;
}

bool blocks_unchanged_suite(Index suite, double noise, double threshold) {
  constexpr Index kCases = 50;
  std::vector<NextPair> suspects;
  for (Index i = 0; i < kCases; ++i) {
    const Index seed = 2 * (suite * kCases + i);
    if (is_suspect(screen(noisy(1, noise, seed), threshold)))
      suspects.push_back(noisy(1, noise, seed + 1));
  }
  return std::ranges::any_of(suspects, [&](const NextPair& next) {
    return confirm(next, threshold, suspects.size()).timing == Timing::slower;
  });
}

TEST(Sequential, NoiseAloneBlocksAtMostOneSuiteInAHundred) {
  for (const double noise : {0.002, 0.02, 0.1}) {
    for (const double threshold : {kDefaultSlowdown, kStrictSlowdown}) {
      int blocks = 0;
      for (Index suite = 0; suite < 500; ++suite)
        blocks += blocks_unchanged_suite(suite, noise, threshold) ? 1 : 0;
      EXPECT_LE(blocks, 5) << noise << " " << threshold;
    }
  }
}

TEST(Sequential, AnUnsettledCaseGetsEveryPair) {
  const auto pairs_for = [](double ratio, double noise) {
    double sign = 1;
    return confirm([&] { return Pair{std::log(ratio) + noise * (sign = -sign), 0, 0.1}; },
                   kDefaultSlowdown, 1)
        .pairs;
  };
  EXPECT_EQ(pairs_for(1.04, 0.2), 150);
  EXPECT_EQ(pairs_for(1, 0.2), 150);
  EXPECT_EQ(pairs_for(1, 0.1), 45);
}

TEST(Sequential, ANoisySpeedUpIsJudged) {
  for (Index seed = 0; seed < 100; ++seed)
    EXPECT_NE(screen(noisy(0.92, 0.05, seed), kDefaultSlowdown).timing, Timing::inconclusive);
}

TEST(Sequential, BlocksFromTheThresholdUp) {
  EXPECT_GE(blocks_in(200, 1.05, 0.015, kDefaultSlowdown), 194);
  EXPECT_GE(blocks_in(200, 1.02, 0.007, kStrictSlowdown), 190);
  EXPECT_EQ(blocks_in(200, 1.02, 0.002, kDefaultSlowdown), 0);
}

TEST(Sequential, RareSlowCallsShowInTheTotal) {
  EXPECT_GE(blocks_in(200, 1, 0.005, kDefaultSlowdown, 1.2), 194);
}

TEST(Sequential, SaysWhatItKnowsAndStopsEarly) {
  const TimeChange same = screen(noisy(1, 0.0005, 1), kDefaultSlowdown);
  EXPECT_EQ(std::pair(same.timing, same.pairs), std::pair(Timing::same, Index{4}));
  const TimeChange faster = screen(noisy(0.8, 0.01, 1), kDefaultSlowdown);
  EXPECT_EQ(faster.timing, Timing::faster);
  EXPECT_LT(faster.lowest, 0.8);
  EXPECT_GT(faster.highest, 0.8);
  double sign = 1;
  EXPECT_EQ(screen([&] { return Pair{0.5 * (sign = -sign), 0, 0.03}; }, kDefaultSlowdown).timing,
            Timing::inconclusive);
}

}  // namespace
}  // namespace kg
