// CPU kernels with the arithmetic of cuDNN's, judged with and without what its peers declare. The
// zoo has those for tensor cores, cuBLASLt's late bias and a NaN that spreads.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include <kernelgate/ops/elementwise.h>
#include <kernelgate/ops/pool.h>
#include <kernelgate/ops/row_ops.h>

#include "accuracy/zoo/zoo.h"
#include "cuda/peers/declarations.h"

namespace kg::peers {
namespace {

template <class OpType, class T, class Run>
void expect_needed_and_enough(const Arithmetic& declared, Run run) {
  const auto judged_as = [&](const Arithmetic& arithmetic) {
    return zoo::first_failure(
        erase_types(Variant<OpType, T>{.name = "v", .arithmetic = arithmetic, .run = run}), 0);
  };
  EXPECT_EQ(judged_as(declared), "");
  EXPECT_NE(judged_as({}), "");
}

template <class T>
class CudnnStandIn : public testing::Test {};
using Formats = testing::Types<Half, BFloat16>;
TYPED_TEST_SUITE(CudnnStandIn, Formats, testing::internal::DefaultNameGenerator);

TYPED_TEST(CudnnStandIn, SoftmaxStoresExpIn16Bits) {
  using T = TypeParam;
  expect_needed_and_enough<Softmax, T>(cudnn_softmax(format_of<T>()), [](auto& x, auto&) {
    const Index columns = x.shape.columns;
    for (Index first = 0; first < x.shape.rows * columns; first += columns) {
      float highest = -HUGE_VALF;
      for (Index i = first; i < first + columns; ++i)
        highest = std::fmax(highest, static_cast<float>(to_double(x.x[i])));
      float sum = 0;
      for (Index i = first; i < first + columns; ++i) {
        const float term = std::exp(static_cast<float>(to_double(x.x[i])) - highest);
        x.y[i] = from_double<T>(term);
        sum += term;
      }
      for (Index i = first; i < first + columns; ++i)
        x.y[i] = from_double<T>(static_cast<float>(to_double(x.y[i])) * (1 / sum));
    }
  });
}

TYPED_TEST(CudnnStandIn, GeluHasAnApproximateTanh) {
  using T = TypeParam;
  // The PTX manual's bound, taken in full in each direction. The instruction saturates exactly.
  for (const float error : {0x1p-11F, -0x1p-11F}) {
    expect_needed_and_enough<GeluTanh, T>(kCudnnGeluTanh, [error](auto& x, auto&) {
      for (Index i = 0; i < x.shape.count; ++i) {
        const auto value = static_cast<float>(to_double(x.x[i]));
        float tanh = std::tanh(0.7978846F * (value + 0.044715F * value * value * value));
        if (std::abs(tanh) < 1) tanh *= 1 + error;
        x.y[i] = from_double<T>(value / 2 * (1 + tanh));
      }
    });
  }
}

TYPED_TEST(CudnnStandIn, MaxPoolingStartsFromTheLowestFiniteNumber) {
  using T = TypeParam;
  expect_needed_and_enough<Pool, T>(kCudnnPool, [](auto& x, auto&) {
    const PoolShape& s = x.shape;
    for (Index i = 0; i < s.batch * s.h.out * s.w.out * s.in_channels; ++i) {
      const Index pixel = i / s.in_channels;
      const Index image = pixel / s.w.out / s.h.out;
      double highest = -traits(format_of<T>()).highest;
      for (Index tap = 0; tap < s.taps(); ++tap) {
        const Index h =
            pixel / s.w.out % s.h.out * s.h.stride + tap / s.w.kernel * s.h.dilation - s.h.pad;
        const Index w = pixel % s.w.out * s.w.stride + tap % s.w.kernel * s.w.dilation - s.w.pad;
        if (h < 0 || h >= s.h.in || w < 0 || w >= s.w.in) continue;
        const double value =
            to_double(x.x[((image * s.h.in + h) * s.w.in + w) * s.in_channels + i % s.in_channels]);
        if (value > highest || std::isnan(value)) highest = value;
      }
      x.y[i] = from_double<T>(highest);
    }
  });
}

}  // namespace
}  // namespace kg::peers
