// Softmax and sigmoid, which XNNPACK runs on rows of one input.
#include "operator.h"

namespace {

auto on_rows(kg::Index rows, kg::Index columns, auto create, auto setup) {
  const Operator layer(create, columns, columns, columns, kNoFlags);
  return [=](auto& x) { layer.run(setup, rows, x.x, x.y); };
}

const kg::Registration kSoftmax = kg::Variant<kg::Softmax, float>{
    .name = "f32_xnnpack",
    .peer = true,
    .arithmetic = kClampedFloat,
    .needs = kExtraBytes,
    .prepare = [](auto& x, auto&) {
      return on_rows(x.shape.rows, x.shape.columns, xnn_create_softmax_nc_f32,
                     xnn_setup_softmax_nc_f32);
    }};

const kg::Registration kSigmoid = kg::Variant<kg::Sigmoid, float>{
    .name = "f32_xnnpack",
    .peer = true,
    .arithmetic = {.flush_to_zero = true},
    .needs = kExtraBytes,
    .prepare = [](auto& x, auto&) {
      return on_rows(1, x.shape.count, xnn_create_sigmoid_nc_f32, xnn_setup_sigmoid_nc_f32);
    }};

}  // namespace
