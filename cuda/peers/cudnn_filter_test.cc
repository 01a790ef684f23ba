#include "cuda/peers/cudnn_filter.h"

#include <gmock/gmock.h>

namespace kg {
namespace {

TEST(BackwardFilter, SwapsChannelsWithinEachGroup) {
  const ConvShape shape{.transposed = true,
                        .rank = 1,
                        .groups = 2,
                        .in_channels = 2,
                        .out_channels = 4,
                        .w = {.kernel = 2}};
  // The tens are the output channel and the units the tap.
  EXPECT_THAT(backward_filter(shape, std::vector{10, 11, 20, 21, 30, 31, 40, 41}),
              testing::ElementsAre(10, 20, 11, 21, 30, 40, 31, 41));
}

}  // namespace
}  // namespace kg
