// All that a library with the interface of kernels.h needs in order to be checked, timed and gated.
#include <cstdint>
#include <vector>

#include <kernelgate/kernelgate.h>

#include "kernels.h"

namespace {

int size(kg::Index value) { return static_cast<int>(value); }

const kg::Registration kMatMul = kg::Variant<kg::MatMul, float>{
    .name = "f32_own", .run = [](auto& x, auto&) {
      matmul_f32(x.a, x.b, x.c, size(x.shape.m), size(x.shape.n), size(x.shape.k));
    }};

const kg::Registration kMatMulInt8 = kg::Variant<kg::MatMul, std::uint8_t, std::int8_t>{
    .name = "int8_own", .run = [](auto& x, auto&) {
      matmul_u8s8(x.a, x.q.input_zero, x.b, x.multiplier, x.c, x.q.output_zero, size(x.shape.m),
                  size(x.shape.n), size(x.shape.k));
    }};

const kg::Registration kSoftmax = kg::Variant<kg::Softmax, float>{
    .name = "f32_own", .run = [](auto& x, auto&) {
      softmax_f32(x.x, x.y, size(x.shape.rows), size(x.shape.columns));
    }};

const kg::Registration kLayerNorm =
    kg::Variant<kg::LayerNorm, float>{.name = "f32_own", .run = [](auto& x, auto&) {
                                        layer_norm_f32(x.x, x.gamma, x.beta, x.shape.epsilon, x.y,
                                                       size(x.shape.rows), size(x.shape.columns));
                                      }};

const kg::Registration kDeconv = kg::Variant<kg::Deconv, float>{
    .name = "f32_own", .supports = kg::bias, .run = [](auto& x, auto&) {
      const kg::ConvShape& s = x.shape;
      // The library always adds a bias, and a problem need not have one.
      const std::vector<float> zeros(s.epilogue.bias ? 0 : s.out_channels);
      deconv_f32(x.x, x.w, s.epilogue.bias ? x.bias : zeros.data(), x.y,
                 {size(s.batch), size(s.groups), size(s.in_channels), size(s.out_channels),
                  size(s.h.in), size(s.w.in), size(s.h.out), size(s.w.out), size(s.h.kernel),
                  size(s.w.kernel), size(s.h.stride), size(s.w.stride), size(s.h.pad),
                  size(s.w.pad), size(s.h.dilation), size(s.w.dilation)});
    }};

}  // namespace
