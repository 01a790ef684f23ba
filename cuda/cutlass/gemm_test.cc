#include "cuda/cutlass/gemm.h"

#include <gtest/gtest.h>

namespace kg::gpu {
namespace {

TEST(Cutlass, TakesExactlyTheShapesThatItsVariantsDo) {
  for (int tile = 0; tile < kCutlassTiles; ++tile) {
    for (const int m : {1, 7, 4096}) {
      for (int n = 1; n <= 24; ++n) {
        for (int k = 1; k <= 24; ++k) {
          const bool is_taken = n % kCutlassMultiple == 0 && k % kCutlassMultiple == 0;
          ASSERT_EQ(CutlassGemm<Half>::can_run({m, n, k}, tile), is_taken) << n << " " << k;
          ASSERT_EQ(CutlassGemm<BFloat16>::can_run({m, n, k}, tile), is_taken) << n << " " << k;
        }
      }
    }
  }
}

}  // namespace
}  // namespace kg::gpu
