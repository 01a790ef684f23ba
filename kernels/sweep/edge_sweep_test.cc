#include "kernels/sweep/edge_sweep.h"

#include <gmock/gmock.h>

#include <set>

#include <kernelgate/kernelgate.h>

namespace kg {
namespace {

using testing::HasSubstr;

template <class OpType>
AnyVariant idle(Variant<OpType, float> variant) {
  variant.name = "v";
  variant.run = [](auto&, auto&) {};
  return erase_types(variant);
}

VariantSweep sweep_of(const AnyVariant& variant) {
  VariantSweep sweep = fit_sweep(designed_sweep(*variant.op, 0), variant);
  for (const SweptShape& shape : sweep.shapes)
    EXPECT_EQ(variant.declines(*shape.problem), "") << shape.problem->text();
  return sweep;
}

std::set<Index> values_of(const std::vector<SweptShape>& shapes, std::string_view name) {
  std::set<Index> values;
  for (const SweptShape& shape : shapes) {
    const std::vector<NamedSize> sizes = shape.problem->sizes();
    values.insert(std::ranges::find(sizes, name, &NamedSize::name)->value);
  }
  return values;
}

TEST(EdgeSweep, EveryLengthOfEveryOpGoesPastItsReach) {
  for (const Op* op : {&MatMul::op(), &Conv::op(), &Deconv::op(), &Pool::op(), &Attention::op(),
                       &Softmax::op(), &LayerNorm::op(), &AddRmsNorm::op(), &Gelu::op(), &Add::op(),
                       &Permute::op(), &Concat::op(), &Gather::op()}) {
    const std::vector<SweptShape> shapes = designed_sweep(*op, 0);
    std::set<std::pair<std::string, Index>> reaches;
    for (const SweptShape& shape : shapes) {
      for (const NamedSize& size : shape.problem->sizes()) {
        if (size.reach > 0) reaches.emplace(size.name, size.reach);
      }
    }
    EXPECT_FALSE(reaches.empty()) << op->name;
    for (const auto& [name, reach] : reaches)
      EXPECT_GT(*values_of(shapes, name).rbegin(), reach) << op->name << ' ' << name;
  }
}

TEST(EdgeSweep, AProblemResizedToItsOwnSizesIsItself) {
  for (const Op* op : {&MatMul::op(), &Conv::op(), &Deconv::op(), &Pool::op(), &Attention::op(),
                       &RmsNorm::op(), &Add::op(), &Permute::op(), &Concat::op(), &Gather::op()}) {
    for (const auto& [problem, role] : designed_sweep(*op, 1)) {
      std::vector<Index> values;
      for (const NamedSize& size : problem->sizes()) values.push_back(size.value);
      EXPECT_EQ(parse_problem(*op, problem->resized(values))->text(), problem->text());
    }
  }
}

void expect_tails_and_blocks(const VariantSweep& sweep, Index block) {
  EXPECT_EQ(sweep.gap, "");
  EXPECT_GT(sweep.shapes.size(), 400);
  for (Index count = 1; count <= 9; ++count)
    EXPECT_TRUE(values_of(sweep.shapes, "k").contains(count * block)) << count;
  for (Index n = 1; n <= 130; ++n) EXPECT_TRUE(values_of(sweep.shapes, "n").contains(n)) << n;
  for (const char* name : {"m", "n", "k"})
    EXPECT_GT(*values_of(sweep.shapes, name).rbegin(), kLongAxis) << name;
}

TEST(EdgeSweep, IsReshapedToStatedSizes) {
  const AnyVariant variant = idle<MatMul>(
      {.supports = transposes, .takes = {always("tb"), never("ta"), multiple_of("k", 48)}});
  expect_tails_and_blocks(sweep_of(variant), 48);
  EXPECT_EQ(variant.declines(*parse_problem(MatMul::op(), "2x50:50x3,tb")),
            "k must be a multiple of 48");
}

TEST(EdgeSweep, FindsShapesThatRejectsLetsThrough) {
  expect_tails_and_blocks(sweep_of(idle<MatMul>({.supports = transposes,
                                                 .rejects =
                                                     [](auto& s) {
                                                       return !s.transpose_a && s.transpose_b &&
                                                                      s.k % 256 == 0
                                                                  ? nullptr
                                                                  : "no";
                                                     }})),
                          256);
}

TEST(EdgeSweep, FindsTheBoundThatRejectsSets) {
  const auto sweep = sweep_of(
      idle<MatMul>({.rejects = [](auto& s) { return s.k <= 1000 ? nullptr : "too long"; }}));
  EXPECT_EQ(*values_of(sweep.shapes, "k").rbegin(), 1000);
}

TEST(EdgeSweep, MeetsEachChoiceAndEachBound) {
  const VariantSweep sweep = sweep_of(idle<Attention>(
      {.takes = {one_of("depth", {72, 160}), at_most("keys", 1000), at_least("queries", 16)}}));
  EXPECT_THAT(values_of(sweep.shapes, "depth"), testing::ElementsAre(72, 160));
  EXPECT_EQ(*values_of(sweep.shapes, "keys").rbegin(), 1000);
  EXPECT_EQ(*values_of(sweep.shapes, "queries").begin(), 16);
}

TEST(EdgeSweep, OneThatStaysThinIsAGap) {
  EXPECT_THAT(
      sweep_of(idle<MatMul>(
                   {.rejects = [](auto& s) { return s.k == 1234 ? nullptr : "its own k only"; }}))
          .gap,
      testing::AllOf(HasSubstr("takes 0 of"), HasSubstr("its own k only")));
  EXPECT_THAT(
      sweep_of(
          idle<MatMul>(
              {.rejects = [](auto& s) { return s.m * s.n * s.k < 3 ? nullptr : "tiny only"; }}))
          .gap,
      HasSubstr("takes 4 of"));
  // Stated, one shape is all that there is to check.
  const VariantSweep stated =
      sweep_of(idle<Softmax>({.takes = {one_of("rows", {3}), one_of("columns", {1234})}}));
  EXPECT_EQ(stated.shapes.size(), 1);
  EXPECT_EQ(stated.gap, "");
}

TEST(EdgeSweep, MistakenRulesAreRefused) {
  const auto mistake_in = [](std::vector<SizeRule> rules) {
    std::vector variants{idle<MatMul>({.takes = std::move(rules)})};
    return [variants]() mutable { validate(variants); };
  };
  const auto says = [](const char* text) {
    return testing::ThrowsMessage<InputError>(HasSubstr(text));
  };
  EXPECT_THAT(std::function(mistake_in({multiple_of("K", 32)})),
              says("the sizes of matmul are: batch, m, n, k, ta, tb"));
  EXPECT_THAT(std::function(mistake_in({multiple_of("k", 0)})), says("cannot be a multiple of 0"));
  EXPECT_THAT(std::function(mistake_in({multiple_of("k", 32), one_of("k", {48})})),
              says("no value of k"));
}

}  // namespace
}  // namespace kg
