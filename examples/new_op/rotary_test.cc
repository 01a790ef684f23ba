#include <numbers>

#include <kernelgate/testing.h>

TEST(Rotary, AQuarterTurnSwapsEachPair) {
  EXPECT_TRUE(kg::KernelCase("rotary", "1x2x1")
                  .variant("f32_plain")
                  .input("x", {1, 2, 3, 4})
                  .input("angles", {std::numbers::pi / 2})
                  .expect("y", {-2, 1, -4, 3})
                  .run());
}
