#include "base/statistics.h"

#include <gtest/gtest.h>

#include <cmath>

namespace kg {
namespace {

TEST(Statistics, AgreesWithTablesOfStudentsT) {
  EXPECT_NEAR((Estimate{0, 1, 3}.margin(0.01)), 4.541, 1e-3);
  EXPECT_NEAR((Estimate{0, 2, 10}.margin(0.001)), 2 * 4.144, 2e-3);
  EXPECT_NEAR((Estimate{3.228, 1, 10}.chance_above(1)), 0.025, 1e-4);
  EXPECT_NEAR((Estimate{-6.314, 1, 1}.chance_below(0)), 0.05, 1e-4);
}

TEST(Statistics, TrimmingIgnoresOutliersButNotTheirCount) {
  const Estimate estimate = trimmed_mean({100, 2, 3, -50, 4}, 0.2);
  EXPECT_EQ(estimate.value, 3);
  EXPECT_DOUBLE_EQ(estimate.error, std::sqrt(4.0 / 6));
  EXPECT_EQ(estimate.freedom, 2);
  EXPECT_EQ(median({4, 1, 2, 9}), 3);
}

}  // namespace
}  // namespace kg
