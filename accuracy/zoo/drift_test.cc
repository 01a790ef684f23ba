// Drift between real kernels that are all inside their limits.
#include "results/gate/drift.h"

#include <gmock/gmock.h>

#include "accuracy/check/checker.h"
#include "accuracy/zoo/zoo.h"

namespace kg::zoo {
namespace {

Checked checked(const std::string& name, const char* shape, std::uint64_t seed) {
  const auto& correct = all_kernels().correct;
  const auto variant = std::ranges::find_if(
      correct, [&](auto& v) { return v.name == name && v.op->name == std::string_view("matmul"); });
  const Candidate candidate{&correct.at(variant - correct.begin())};
  Checked result =
      check(*parse_problem(*variant->op, shape), {&candidate, 1}, {.seed = seed}).front();
  EXPECT_THAT(result.failures, testing::IsEmpty());
  return result;
}

Accuracy change(const char* base, const char* head, const char* shape, std::uint64_t seed = 0) {
  return drift(checked(base, shape, seed).figures, checked(head, shape, seed).figures).accuracy;
}

TEST(RealDrift, Fp32GrowthOfAQuarterIsFlaggedAndAReorderingIsNot) {
  // A small case, so that it has to pool fresh inputs. Five chains have sqrt(8 / 5) of the error.
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    EXPECT_EQ(change("f32_lanes_8", "f32_lanes_5", "8x512:512x8", seed), Accuracy::worse);
    EXPECT_EQ(change("f32_forward", "f32_backward", "8x512:512x8", seed), Accuracy::same);
  }
}

TEST(RealDrift, NarrowOutputsShowItInTheirMisrounding) {
  EXPECT_EQ(change("f16_lanes_8", "f16_forward", "64x192:192x64"), Accuracy::worse);
  EXPECT_EQ(change("f16_forward", "f16_backward", "64x192:192x64"), Accuracy::same);
  EXPECT_EQ(change("int8_half_away", "int8_fixed_point", "256x16:16x128"), Accuracy::worse);
}

TEST(RealDrift, ARerunHasTheSameBits) {
  EXPECT_EQ(checked("f32_forward", "9x33:33x7", 0).outputs,
            checked("f32_forward", "9x33:33x7", 0).outputs);
  EXPECT_NE(checked("f32_forward", "9x33:33x7", 0).outputs,
            checked("f32_backward", "9x33:33x7", 0).outputs);
}

}  // namespace
}  // namespace kg::zoo
