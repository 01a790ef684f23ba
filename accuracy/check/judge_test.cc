#include "accuracy/check/judge.h"

#include <gmock/gmock.h>

#include <cmath>

#include "accuracy/explain/pattern.h"

namespace kg {
namespace {

using testing::HasSubstr;

std::vector<Failure> failures(Format format, const std::vector<double>& actual,
                              const Expectation& expected) {
  const Tensor tensor =
      Tensor::generate(format, std::ssize(actual), [&](Index i) { return actual[i]; });
  return judge(tensor.view(), expected, {"y", format, {1, tensor.size()}}, {}).failures;
}

Expectation expecting(std::vector<double> values, std::vector<float> sigmas) {
  Expectation expected;
  expected.values = std::move(values);
  expected.sigmas = std::move(sigmas);
  return expected;
}

bool passes(Format format, double actual, double value, float sigma) {
  return failures(format, {actual}, expecting({value}, {sigma})).empty();
}

TEST(Judge, TheLimitIsHalfAnUlpAndFiveSigmas) {
  EXPECT_TRUE(passes(f16, 1026, 1024.25, 0.25F));
  EXPECT_FALSE(passes(f16, 1026, 1024.24, 0.25F));
  EXPECT_TRUE(passes(u8, 3, 2.5, 0));
  EXPECT_FALSE(passes(u8, 3, 2.499, 0));
}

TEST(Judge, NonFiniteValuesMustMatch) {
  EXPECT_FALSE(passes(f32, NAN, 1, 1e30F));
  EXPECT_FALSE(passes(f32, 1, NAN, 0));
  EXPECT_FALSE(passes(f32, -HUGE_VAL, HUGE_VAL, 0));
  EXPECT_FALSE(passes(f32, 3e38, HUGE_VAL, 0));
  EXPECT_TRUE(passes(f32, NAN, NAN, 0));
  EXPECT_TRUE(passes(f16, HUGE_VAL, 70000, 0));
  EXPECT_TRUE(passes(f32, 1, NAN, kUnspecified));
}

TEST(Judge, TheCorrectlyRoundedResultAlwaysPasses) {
  const Random random(2);
  for (Index i = 0; i < 2000; ++i) {
    const double value =
        std::ldexp(random.normal(i), static_cast<int>(random.between(~i, -28, 12)));
    for (const Format format : {f32, f16, bf16})
      ASSERT_TRUE(passes(format, value, value, 0)) << value;
    ASSERT_FALSE(passes(f16, round_to(f16, value) + 2 * ulp(f16, value), value, 0)) << value;
  }
}

TEST(Judge, ReportsTheWorstElement) {
  EXPECT_EQ(failures(u8, {1, 4, 9}, expecting({1, 2, 3}, {0, 0, 0})).at(0).message,
            "2 of 3 elements wrong; y[0,2] is 9, expected 3, limit 0.5");
}

TEST(Judge, AChecksumCatchesWhatTheSamplesMiss) {
  Expectation expected = expecting({3}, {});
  expected.positions = {2};
  expected.checksum = checksum_term(0, 1) + checksum_term(1, -2) + checksum_term(2, 3);
  EXPECT_THAT(failures(f32, {1, -2, 3}, expected), testing::IsEmpty());
  for (const double wrong : {-1.0, -2.5, double{NAN}}) {
    EXPECT_THAT(failures(f32, {1, wrong, 3}, expected).at(0).message, HasSubstr("checksum"));
  }
}

TEST(Judge, KnowsWhenZerosWouldPass) {
  EXPECT_TRUE(is_vacuous(expecting({1, 2}, {1, 1}), f32, 0));
  EXPECT_FALSE(is_vacuous(expecting({1, 9}, {1, 1}), f32, 0));
  EXPECT_FALSE(is_vacuous(expecting({0, 0}, {1, 1}), f32, 0));
}

template <class IsWrong>
std::string pattern_of(IsWrong is_wrong, double error = 9) {
  const Operand image{.name = "y", .dims = {1, 6, 7, 4}, .channels = Operand::Channels::image};
  std::vector<WrongElement> wrong;
  for (Index i = 0; i < image.size(); ++i) {
    if (is_wrong(i / 28, i / 4 % 7, i % 4)) wrong.push_back({i, 5, 5 + error, 0.5});
  }
  return name_pattern(wrong, image);
}

TEST(Pattern, NamesWhereTheErrorsLie) {
  EXPECT_EQ(pattern_of([](Index h, Index, Index) { return h == 0; }), "one border (the first row)");
  EXPECT_EQ(pattern_of([](Index, Index, Index c) { return c == 2; }), "one channel (2)");
  EXPECT_EQ(pattern_of([](Index h, Index w, Index) { return h == 5 || w == 0; }), "the borders");
  EXPECT_EQ(pattern_of([](Index, Index, Index) { return true; }), "every element");
  EXPECT_EQ(pattern_of([](Index h, Index w, Index c) { return (h + w + c) % 2 == 0; }, -0.8),
            "scattered elements; a rounding bias downward");
}

}  // namespace
}  // namespace kg
