// Matmul, conv, deconv and pooling: which kernel takes a shape.
#include "cuda/own/formats.h"
#include "cuda/own/gemm.h"
#include "cuda/own/window.h"
#include "cuda/staging.h"

namespace kg::gpu {
namespace {

template <class T>
Launcher<T> prepare(const MatMulShape& shape, const std::vector<std::uint16_t>& weights,
                    const T* bias, Context& context) {
  return prepare_gemm(plan_stencil(shape, weights), shape.epilogue, bias, context);
}

template <class T>
Launcher<T> prepare(const ConvShape& shape, const std::vector<std::uint16_t>& weights,
                    const T* bias, Context& context) {
  if (shape.groups > 1 && shape.groups == shape.in_channels && shape.groups == shape.out_channels)
    return prepare_depthwise(shape, weights, bias, context);
  return prepare_gemm(plan_stencil(shape, weights), shape.epilogue, bias, context);
}

template <class OpType>
constexpr auto kDot = []<class T>(T) {
  return Variant<OpType, T>{.arithmetic = {.truncating = true},
                            .supports = every_shape,
                            .rejects = [](auto& shape) { return beyond_tables(shape); },
                            .prepare =
                                [](auto& constants, Context& context) {
                                  const auto weights = download<std::uint16_t>(
                                      context, constants.weights(), weight_count(constants.shape));
                                  // One wait for all its tables, since a sweep prepares a hundred
                                  // thousand times.
                                  Launcher<T> run;
                                  context.device().batch([&] {
                                    run =
                                        prepare(constants.shape, weights, constants.bias, context);
                                  });
                                  return [run](auto& x) { run(x.input(), x.output()); };
                                }};
};

const InBothFormats kMatMul(kDot<MatMul>), kConv(kDot<Conv>), kDeconv(kDot<Deconv>);

const InBothFormats kPool([]<class T>(T) {
  return Variant<Pool, T>{.supports = volumes | averages | uneven_padding,
                          .rejects = [](auto& shape) { return beyond_tables(shape); },
                          .prepare =
                              [](auto& constants, Context& context) {
                                return [run = prepare_pool<T>(constants.shape, context)](auto& x) {
                                  run(x.x, x.y);
                                };
                              }};
});

}  // namespace
}  // namespace kg::gpu
