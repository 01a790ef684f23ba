// Convolution and deconvolution.
#include <cstdint>

#include "operator.h"
#include "padding.h"

namespace {

constexpr kg::Features kSupports = kg::bias | kg::relu | kg::clamp;

// `numbers` are the arguments that differ by type, from the one after the pixel strides on.
Operator make_layer(const kg::ConvShape& s, auto create, auto... numbers) {
  return Operator(create, s.h.pad, trailing_pad(s, s.w), trailing_pad(s, s.h), s.w.pad, s.h.kernel,
                  s.w.kernel, s.h.stride, s.w.stride, s.h.dilation, s.w.dilation, s.groups,
                  s.in_channels / s.groups, s.out_channels / s.groups, s.in_channels,
                  s.out_channels, numbers..., kNoFlags);
}

auto convolution(const kg::ConvShape& s, auto create, auto setup, auto... numbers) {
  const Operator layer = make_layer(s, create, numbers...);
  return [=](auto& x) { layer.run(setup, s.batch, s.h.in, s.w.in, x.x, x.y); };
}

const kg::Registration kFloat = kg::Variant<kg::Conv, float>{
    .name = "f32_xnnpack",
    .peer = true,
    .arithmetic = kClampedFloat,
    .supports = kSupports,
    .needs = kExtraBytes,
    .rejects = rejects_padding,
    .prepare = [](auto& x, auto&) {
      return convolution(x.shape, xnn_create_convolution2d_nhwc_f32,
                         xnn_setup_convolution2d_nhwc_f32, x.w, x.bias, x.shape.epilogue.lowest,
                         x.shape.epilogue.highest);
    }};

const kg::Registration kSigned = kg::Variant<kg::Conv, std::int8_t>{
    .name = "int8_xnnpack",
    .peer = true,
    .supports = kSupports,
    .needs = kExtraBytes,
    .rejects = rejects_padding,
    .prepare = [](auto& x, auto&) {
      return convolution(x.shape, xnn_create_convolution2d_nhwc_qc8,
                         xnn_setup_convolution2d_nhwc_qc8, x.q.input_zero, x.q.input_scale,
                         x.weight_scale, x.w, x.bias, x.q.output_zero, x.q.output_scale, x.q.lowest,
                         x.q.highest);
    }};

const kg::Registration kUnsigned = kg::Variant<kg::Conv, std::uint8_t>{
    .name = "uint8_xnnpack",
    .peer = true,
    .arithmetic = {.per_tensor_scale = true},
    .supports = kSupports | kg::weight_zero_point,
    .needs = kExtraBytes,
    .rejects = rejects_padding,
    .prepare = [](auto& x, auto&) {
      return convolution(x.shape, xnn_create_convolution2d_nhwc_qu8,
                         xnn_setup_convolution2d_nhwc_qu8, x.q.input_zero, x.q.input_scale,
                         x.q.weight_zero, x.weight_scale[0], x.w, x.bias, x.q.output_zero,
                         x.q.output_scale, x.q.lowest, x.q.highest);
    }};

const kg::Registration kDeconvolution = kg::Variant<kg::Deconv, float>{
    .name = "f32_xnnpack",
    .peer = true,
    .arithmetic = kClampedFloat,
    .supports = kSupports,
    .needs = kExtraBytes,
    .rejects = rejects_padding,
    .prepare = [](auto& constants, auto&) {
      const kg::ConvShape& s = constants.shape;
      const Operator layer = make_layer(s, xnn_create_deconvolution2d_nhwc_f32, constants.w,
                                        constants.bias, s.epilogue.lowest, s.epilogue.highest);
      return [=](auto& x) {
        layer.run(xnn_setup_deconvolution2d_nhwc_f32, s.batch, s.h.in, s.w.in, adjustment(s, s.h),
                  adjustment(s, s.w), x.x, x.y);
      };
    }};

}  // namespace
