#include "results/gate/renames.h"

#include <gmock/gmock.h>

namespace kg {
namespace {

using testing::ElementsAre;
using testing::Pair;

VariantKind kind(const char* name, const char* target, const char* precision = "f32") {
  return {"op", name, precision, target};
}

TEST(Renames, KeepToTheirTargetWhereTheyCanAndAlwaysToTheirPrecision) {
  EXPECT_THAT(former_names({kind("a", "avx2"), kind("b", "sse4"), kind("c", "cpu", "int8")},
                           {kind("x", "avx2"), kind("y", "cpu"), kind("z", "cpu", "bf16")}, {}),
              ElementsAre(Pair("op/x", ElementsAre("a")), Pair("op/y", ElementsAre("b"))));
  EXPECT_THAT(former_names({kind("a", "cpu"), kind("b", "cpu")},
                           {kind("x", "cpu"), kind("y", "cpu", "bf16")},
                           {{"op", "a", "y"}, {"op", "b", ""}}),
              ElementsAre(Pair("op/y", ElementsAre("a"))));
}

// For each new variant's time, the former time that it is held against: negative if that is unsure.
std::vector<int> held_against(const std::vector<int>& formers, const std::vector<int>& added) {
  std::vector<std::vector<Candidacy>> candidacies;
  for (const int time : added) {
    candidacies.emplace_back();
    for (const int former : formers)
      candidacies.back().push_back({std::to_string(former), time <= former});
  }
  std::vector<int> times;
  for (const auto& [candidacy, is_sure] : match_successors(candidacies))
    times.push_back(is_sure ? formers[candidacy] : -formers[candidacy]);
  return times;
}

TEST(Renames, EachFormerVariantIsSucceededOnce) {
  EXPECT_THAT(held_against({9, 3, 1}, {1, 3, 9}), ElementsAre(1, 3, 9));
  // The middle one has slowed down, and is still faster than the slowest.
  EXPECT_THAT(held_against({1, 3, 9}, {1, 8, 9}), ElementsAre(1, 9, 3));
  EXPECT_THAT(held_against({3}, {9, 3, 1}), ElementsAre(-3, 3, 3));
  EXPECT_THAT(held_against({1, 9}, {9}), ElementsAre(-1));
  EXPECT_THAT(held_against({1, 9}, {1}), ElementsAre(1));
}

}  // namespace
}  // namespace kg
