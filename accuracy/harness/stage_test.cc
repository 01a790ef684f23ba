#include <gmock/gmock.h>

#include <kernelgate/ops/conv.h>
#include <kernelgate/ops/matmul.h>

#include "accuracy/check/checker.h"

namespace kg {
namespace {

using testing::IsEmpty;

std::vector<Failure> failures(const AnyVariant& variant, const char* text, int choice = 0) {
  const Candidate candidate{&variant, choice};
  return check(*parse_problem(*variant.op, text), {&candidate, 1}, {.stands_alone = false})
      .front()
      .failures;
}

// A 1-D convolution with no padding, on channel blocks of `block`.
AnyVariant blocked_conv(Layout layout, Index block) {
  return erase_types(
      Variant<Conv, float>{.name = "blocked", .layout = layout, .run = [=](auto& x, Context&) {
                             const ConvShape& s = x.shape;
                             const auto at = [&](Index c, Index pixel, Index pixels) {
                               return (c / block * pixels + pixel) * block + c % block;
                             };
                             for (Index o = 0; o < s.out_channels * s.w.out; ++o) {
                               const Index oc = o / s.w.out;
                               float sum = 0;
                               for (Index t = 0; t < s.in_channels * s.w.kernel; ++t) {
                                 const Index ic = t / s.w.kernel;
                                 const Index k = t % s.w.kernel;
                                 const Index weight = block == 1 ? t : k * s.in_channels + ic;
                                 sum += x.x[at(ic, o % s.w.out + k, s.w.in)] *
                                        x.w[oc * s.in_channels * s.w.kernel + weight];
                               }
                               x.y[at(oc, o % s.w.out, s.w.out)] = sum;
                             }
                           }});
}

TEST(Stage, ConvertsToTheDeclaredLayout) {
  constexpr const char* kShape = "mb1ic5oc6iw7kw2";
  EXPECT_THAT(failures(blocked_conv(Layout::nchw, 1), kShape), IsEmpty());
  EXPECT_THAT(failures(blocked_conv(Layout::nc4hw4, 4), kShape), IsEmpty());
  EXPECT_THAT(failures(blocked_conv(Layout::nhwc, 1), kShape), testing::Not(IsEmpty()));
}

TEST(Stage, PrepareSeesOnlyConstantsAndGetsItsChoice) {
  std::vector<int> choices;
  const AnyVariant variant = erase_types(
      Variant<MatMul, float>{.name = "prepared", .prepare = [&](auto& constants, Context& context) {
                               EXPECT_EQ(constants.a, nullptr);
                               EXPECT_EQ(constants.c, nullptr);
                               choices.push_back(context.choose(3));
                               return [b = *constants.b](auto& x) { *x.c = *x.a * b; };
                             }});
  EXPECT_THAT(failures(variant, "1x1:1x1", 2), IsEmpty());
  EXPECT_THAT(choices, testing::AllOf(testing::Not(IsEmpty()), testing::Each(2)));
}

TEST(Stage, NoticesWritesBetweenStridedRows) {
  const AnyVariant variant = erase_types(
      Variant<MatMul, float>{.name = "wide", .supports = strides, .run = [](auto& x, Context&) {
                               std::fill_n(x.c, x.shape.ldc, x.a[0] * x.b[0]);
                               x.c[x.shape.ldc] = x.a[1] * x.b[0];
                             }});
  EXPECT_THAT(failures(variant, "2x1:1x1"), IsEmpty());
  EXPECT_THAT(failures(variant, "2x1:1x1,ldc=2"),
              testing::Contains(testing::Field(&Failure::kind, FailureKind::out_of_bounds)));
}

TEST(Stage, OneWrongElementShowsInAnOutputThatIsOnlySampled) {
  const auto outer_product = [](Index wrong) {
    return erase_types(Variant<MatMul, float>{.name = "outer", .run = [wrong](auto& x, Context&) {
                                                for (Index i = 0; i < x.shape.m; ++i) {
                                                  std::transform(
                                                      x.b, x.b + x.shape.n, x.c + i * x.shape.n,
                                                      [a = x.a[i]](float b) { return a * b; });
                                                }
                                                if (wrong != 0) x.c[wrong] = -x.c[wrong];
                                              }});
  };
  static_assert(Index{16400} * 8192 > kMostFullyCheckedOutputs);
  const AnyVariant right = outer_product(0);
  const AnyVariant faulty = outer_product(10'000);
  const auto results =
      check(*parse_problem(MatMul::op(), "16400x1:1x8192"),
            std::array{Candidate{&right}, Candidate{&faulty}}, {.stands_alone = false});
  EXPECT_THAT(results[0].failures, IsEmpty());
  EXPECT_THAT(results[1].failures, testing::ElementsAre(testing::Field(
                                       &Failure::message, testing::HasSubstr("checksum"))));
}

TEST(Stage, VariantsWithTheSameInputsShareEachReference) {
  const AnyVariant variant = blocked_conv(Layout::nchw, 1);
  const auto problem = parse_problem(Conv::op(), "mb1ic1oc1iw9kw1");
  const auto references_for = [&](const std::vector<Candidate>& candidates) {
    int references = 0;
    check(*problem, candidates, {},
          [&](int who, const std::string&, int) { references += who < 0 ? 1 : 0; });
    return references;
  };
  EXPECT_GT(references_for({{&variant}}), 0);
  EXPECT_EQ(references_for({{&variant}, {&variant}, {&variant}}), references_for({{&variant}}));
}

}  // namespace
}  // namespace kg
