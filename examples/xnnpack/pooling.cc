// Max and average pooling.
#include "operator.h"
#include "padding.h"

namespace {

const char* rejects_window(const kg::PoolShape& s) {
  return s.taps() == 1 ? "the window has one element" : rejects_padding(s);
}

const char* rejects_average(const kg::PoolShape& s) {
  if (s.kind != kg::PoolKind::avg) return "it only averages the inputs in the window";
  return s.h.dilation == 1 && s.w.dilation == 1 ? rejects_window(s) : "the window is dilated";
}

// Only max pooling takes `dilations`.
auto pooling(const kg::PoolShape& s, auto create, auto setup, auto... dilations) {
  const Operator layer(create, s.h.pad, trailing_pad(s, s.w), trailing_pad(s, s.h), s.w.pad,
                       s.h.kernel, s.w.kernel, s.h.stride, s.w.stride, dilations..., s.in_channels,
                       s.in_channels, s.in_channels, -kInfinity, kInfinity, kNoFlags);
  return [=](auto& x) { layer.run(setup, s.batch, s.h.in, s.w.in, x.x, x.y); };
}

const kg::Registration kMax = kg::Variant<kg::Pool, float>{
    .name = "f32_xnnpack_max",
    .peer = true,
    .arithmetic = kClampedFloat,
    .needs = kExtraBytes,
    .rejects = rejects_window,
    .prepare = [](auto& x, auto&) {
      return pooling(x.shape, xnn_create_max_pooling2d_nhwc_f32, xnn_setup_max_pooling2d_nhwc_f32,
                     x.shape.h.dilation, x.shape.w.dilation);
    }};

const kg::Registration kAverage =
    kg::Variant<kg::Pool, float>{.name = "f32_xnnpack_average",
                                 .peer = true,
                                 .arithmetic = kClampedFloat,
                                 .supports = kg::averages,
                                 .needs = kExtraBytes,
                                 .rejects = rejects_average,
                                 .prepare = [](auto& x, auto&) {
                                   return pooling(x.shape, xnn_create_average_pooling2d_nhwc_f32,
                                                  xnn_setup_average_pooling2d_nhwc_f32);
                                 }};

}  // namespace
