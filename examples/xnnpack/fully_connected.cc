// Fully connected layers, as matmuls.
#include <cstdint>

#include "operator.h"

namespace {

constexpr kg::Features kSupports = kg::transposes | kg::strides | kg::bias | kg::relu | kg::clamp;

const char* rejects(const kg::MatMulShape& s) {
  if (s.transpose_a) return "A cannot be transposed";
  return s.ldb == (s.transpose_b ? s.k : s.n) ? nullptr : "B must be dense";
}

// `numbers` are the arguments that differ by type, from the one after the strides on.
auto fully_connected(const kg::MatMulShape& s, auto create, auto setup, auto... numbers) {
  const std::uint32_t flags = s.transpose_b ? kNoFlags : XNN_FLAG_TRANSPOSE_WEIGHTS;
  const Operator layer(create, s.k, s.n, s.lda, s.ldc, numbers..., flags);
  return [=](auto& x) { layer.run(setup, x.shape.m, x.a, x.c); };
}

const kg::Registration kFloat = kg::Variant<kg::MatMul, float>{
    .name = "f32_xnnpack",
    .peer = true,
    .arithmetic = kClampedFloat,
    .supports = kSupports,
    .needs = kExtraBytes,
    .rejects = rejects,
    .prepare = [](auto& x, auto&) {
      return fully_connected(x.shape, xnn_create_fully_connected_nc_f32,
                             xnn_setup_fully_connected_nc_f32, x.b, x.bias, x.shape.epilogue.lowest,
                             x.shape.epilogue.highest);
    }};

const kg::Registration kSigned = kg::Variant<kg::MatMul, std::int8_t>{
    .name = "int8_xnnpack",
    .peer = true,
    .arithmetic = {.per_tensor_scale = true},
    .supports = kSupports,
    .needs = kExtraBytes,
    .rejects = rejects,
    .prepare = [](auto& x, auto&) {
      return fully_connected(x.shape, xnn_create_fully_connected_nc_qs8,
                             xnn_setup_fully_connected_nc_qs8, x.q.input_zero, x.q.input_scale,
                             x.weight_scale[0], x.b, x.bias, x.q.output_zero, x.q.output_scale,
                             x.q.lowest, x.q.highest);
    }};

const kg::Registration kUnsigned = kg::Variant<kg::MatMul, std::uint8_t>{
    .name = "uint8_xnnpack",
    .peer = true,
    .arithmetic = {.per_tensor_scale = true},
    .supports = kSupports | kg::weight_zero_point,
    .needs = kExtraBytes,
    .rejects = rejects,
    .prepare = [](auto& x, auto&) {
      return fully_connected(x.shape, xnn_create_fully_connected_nc_qu8,
                             xnn_setup_fully_connected_nc_qu8, x.q.input_zero, x.q.input_scale,
                             x.q.weight_zero, x.weight_scale[0], x.b, x.bias, x.q.output_zero,
                             x.q.output_scale, x.q.lowest, x.q.highest);
    }};

}  // namespace
