#include <gmock/gmock.h>

#include <set>

#include <kernelgate/error.h>
#include <kernelgate/ops/matmul.h>
#include <kernelgate/sweep.h>

namespace kg {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

Variant<MatMul, float> idle(const char* name) {
  return {.name = name, .run = [](auto&, auto&) {}};
}

void expect_refused(std::vector<AnyVariant> variants,
                    const testing::Matcher<std::string>& message) {
  EXPECT_THAT([&] { validate(variants); }, ThrowsMessage<InputError>(message));
}

TEST(Registry, ADuplicateCitesBothLines) {
  const AnyVariant first = erase_types(idle("twin"));
  const AnyVariant second = erase_types(idle("twin"));
  ASSERT_NE(first.source, second.source);
  expect_refused({first, second}, AllOf(HasSubstr(first.source), HasSubstr(second.source)));
}

TEST(Registry, RefusesMistakes) {
  expect_refused({}, HasSubstr("no variant"));
  expect_refused({erase_types(idle("a/b"))}, HasSubstr("letters, digits"));
  expect_refused({erase_types(Variant<MatMul, float>{.name = "empty"})}, HasSubstr("exactly one"));
  auto variant = idle("odd");
  variant.needs.alignment = 48;
  expect_refused({erase_types(variant)}, HasSubstr("power of two"));
  variant = idle("tuned");
  variant.checks_every_candidate = false;
  expect_refused({erase_types(variant)}, HasSubstr("only a peer"));
}

TEST(Registry, DeclinesFeaturesThatWereNotOptedInto) {
  auto variant = idle("plain");
  variant.supports = relu;
  variant.rejects = [](auto& shape) {
    return shape.n % 8 != 0 ? "n must be a multiple of 8" : nullptr;
  };
  const auto declines = [&](const char* text) {
    return erase_types(variant).declines(*parse_problem(MatMul::op(), text));
  };
  EXPECT_EQ(declines("2x3:3x8,relu"), "");
  EXPECT_EQ(declines("1x2x3:1x3x8"), "");
  EXPECT_EQ(declines("2x3:3x8,bias"), "does not support bias");
  EXPECT_EQ(declines("2x3:3x8,clamp=0:6"), "does not support clamp");
  EXPECT_EQ(declines("2x2x3:1x3x8"), "does not support batches");
  EXPECT_EQ(declines("2x3:3x9"), "n must be a multiple of 8");
}

TEST(Arithmetic, KnowsWhichWayIsLooser) {
  const Arithmetic loose{
      .accumulator = f16, .operands = tf32, .weight_bits = 7, .deterministic = false};
  EXPECT_THAT(loosened({}, loose),
              testing::ElementsAre("accumulator", "operands", "weight_bits", "deterministic"));
  EXPECT_THAT(loosened(loose, {}), testing::IsEmpty());
  EXPECT_THAT(loosened({.rounding = Rounding::half_even}, {}), testing::ElementsAre("rounding"));
}

TEST(Sweep, PairwiseCoversEveryPairInFarFewerRows) {
  const std::vector<Levels> factors{{1, 2, 3}, {1, 2, 3, 4}, {5, 6}, {1, 2, 3}, {7, 8, 9}};
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const auto rows = pairwise(factors, seed);
    EXPECT_LT(rows.size(), 25U);
    for (std::size_t a = 0; a < factors.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        std::set<std::pair<Index, Index>> pairs;
        for (const Levels& row : rows) pairs.emplace(row[a], row[b]);
        EXPECT_EQ(pairs.size(), factors[a].size() * factors[b].size());
      }
    }
  }
}

}  // namespace
}  // namespace kg
