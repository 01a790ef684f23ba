// The real cuDNN checks each description, as far as it can without a GPU.
#include "cuda/peers/cudnn_operations.h"

#include <gmock/gmock.h>

namespace kg::cudnn {
namespace {

template <class OpType, class Describe>
void expect_accepted(Describe describe) {
  int accepted = 0;
  for (const std::string& text : OpType::op().edges(0)) {
    const auto problem = parse_problem(OpType::op(), text);
    const auto& shape = *static_cast<const typename OpType::Shape*>(problem->shape());
    if (refusal(shape) != nullptr) continue;
    EXPECT_NO_THROW(describe(shape)) << text;
    ++accepted;
  }
  EXPECT_GT(accepted, 0);
}

TEST(CudnnOperations, EveryEdgeThatIsNotRefusedIsAccepted) {
  for (const Format format : {f16, bf16, f32, s8})
    expect_accepted<Conv>([=](auto& shape) { convolution(shape, format); });
  expect_accepted<Deconv>([](auto& shape) { convolution(shape, f16); });
  expect_accepted<LayerNorm>([](auto& shape) { normalization(shape, f16, true); });
  expect_accepted<RmsNorm>([](auto& shape) { normalization(shape, bf16, false); });
  expect_accepted<Gelu>([](auto& shape) { activation(shape, f16, CUDNN_POINTWISE_GELU_FWD); });
  expect_accepted<Attention>([](auto& shape) { attention(shape, f16); });
}

TEST(CudnnOperations, ItDoesCheckTheGeometry) {
  ConvShape shape{.in_channels = 8, .out_channels = 8, .w = {.in = 20, .out = 2, .kernel = 3}};
  ASSERT_NE(refusal(shape), nullptr);
  EXPECT_THROW(convolution(shape, f16), std::runtime_error);
}

}  // namespace
}  // namespace kg::cudnn
