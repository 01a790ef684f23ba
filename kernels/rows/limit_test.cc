#include "kernels/rows/limit.h"

#include <gmock/gmock.h>

#include <cmath>

namespace kg {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::Pointwise;

Expectation softmax_of(const std::vector<double>& row, const Arithmetic& arithmetic = {}) {
  Expectation expected;
  expect_softmax(row, arithmetic, expected);
  return expected;
}

TEST(RowReference, SoftmaxLiterals) {
  EXPECT_THAT(softmax_of({1000, 1000 + std::log(3)}).values,
              Pointwise(DoubleNear(1e-12), {0.25, 0.75}));
  EXPECT_THAT(softmax_of({-HUGE_VAL, -200}).values, ElementsAre(0, 1));
  EXPECT_EQ(softmax_of({-HUGE_VAL, -200}).sigmas[0], 0);
  EXPECT_THAT(softmax_of({1, NAN}).values, Each(testing::IsNan()));
  EXPECT_THAT(softmax_of({1, NAN}, {.non_finite_unspecified = true}).sigmas, Each(kUnspecified));
  // Four equal terms count as 16, so G is 5.
  EXPECT_THAT(softmax_of({2, 2, 2, 2}).sigmas, Each(0.25F * 0x1p-24F * (3 + 5)));
}

TEST(RowReference, NormLiterals) {
  Expectation layer;
  expect_norm(std::vector<double>{40000, 40001, 40002, 40003},
              {true, 2.75, {1, 2, 1, -1}, {0, 0, 10, 0}}, {}, layer);
  EXPECT_THAT(layer.values, Pointwise(DoubleNear(1e-12), {-0.75, -0.5, 10.25, -0.75}));
  Expectation rms;
  expect_norm(std::vector<double>{1, -7}, {false, 0, {10, 1}, {}}, {}, rms);
  EXPECT_THAT(rms.values, Pointwise(DoubleNear(1e-12), {2.0, -1.4}));
}

}  // namespace
}  // namespace kg
