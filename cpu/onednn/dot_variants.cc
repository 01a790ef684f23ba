// oneDNN as the CPU peer, with its weights reordered beforehand. The plain names take the fastest
// implementation that it offers; `_default` takes the one that a program gets without asking.
#include <memory>

#include "cpu/onednn/implementations.h"
#include "cpu/onednn/invocation.h"

namespace kg::onednn {
namespace {

void add_activation(const Epilogue& epilogue, Invocation& invocation) {
  if (!epilogue.clamps()) return;
  dnnl::post_ops after;
  if (epilogue.is_relu()) {
    after.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  } else {
    after.append_eltwise(dnnl::algorithm::eltwise_clip, epilogue.lowest, epilogue.highest);
  }
  invocation.attributes().set_post_ops(after);
}

template <class Args>
void prepare(const Args& constants, const Types& types, Pick pick, Context& context,
             Invocation& invocation) {
  const Description description = describe(constants.shape, types);
  const Quantization& q = constants.q;
  if (constants.weight_scale != nullptr) {
    invocation.attributes().set_scales_mask(DNNL_ARG_WEIGHTS,
                                            q.per_channel ? description.channel_mask : 0);
    invocation.bind(DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS,
                    dense({q.per_channel ? description.channels : 1}, type_of<float>()),
                    constants.weight_scale);
    invocation.quantize(DNNL_ARG_SRC, q.input_scale, q.input_zero);
    invocation.quantize(DNNL_ARG_DST, q.output_scale, q.output_zero);
  }
  if (types.output == type_of<std::int32_t>()) invocation.quantize(DNNL_ARG_SRC, 1, q.input_zero);
  add_activation(constants.shape.epilogue, invocation);
  if (constants.bias != nullptr) {
    // oneDNN adds its bias after scaling, in real units.
    auto* bias = context.allocate<float>(description.channels);
    for (Index c = 0; c < description.channels; ++c) {
      const float scale =
          constants.weight_scale != nullptr ? q.input_scale * constants.weight_scale[c] : 1;
      bias[c] = static_cast<float>(to_double(constants.bias[c])) * scale;
    }
    invocation.bind(DNNL_ARG_BIAS, description.bias, bias);
  }
  const dnnl::primitive_desc chosen =
      pick_implementation(description.primitive(invocation.attributes()), pick, context);
  invocation.bind_reordered(DNNL_ARG_WEIGHTS, description.weights, constants.weights(),
                            chosen.weights_desc(0));
  invocation.finish(chosen,
                    {{DNNL_ARG_SRC, description.input}, {DNNL_ARG_DST, description.output}});
}

template <class OpType, class Input, class Weights, class Output = Input>
Variant<OpType, Input, Weights, Output> peer(const char* name, Arithmetic arithmetic, Pick pick) {
  return {.name = name,
          .peer = true,
          .checks_every_candidate = are_all_implementations_reviewed(),
          .arithmetic = arithmetic,
          // Its int8 reorder takes no strided weights.
          .supports = every_shape.without(strides.when(std::is_integral_v<Input>)),
          .rejects =
              [pick](auto& shape) {
                const char* reason = refusal(shape);
                return reason == nullptr && std::is_integral_v<Input> && pick == Pick::fastest
                           ? int8_fault(shape)
                           : reason;
              },
          .prepare =
              [pick](auto& constants, Context& context) {
                const auto call = std::make_shared<Invocation>(context);
                prepare(constants, {type_of<Input>(), type_of<Weights>(), type_of<Output>()}, pick,
                        context, *call);
                return [call](auto& x) {
                  call->run(std::array<const void*, 2>{x.input(), x.output()});
                };
              }};
}

template <class OpType>
auto f32_peer() {
  // Its fused ReLU and clamp turn NaN into a bound.
  return peer<OpType, float, float>("f32_onednn", {.non_finite_unspecified = true}, Pick::fastest);
}

template <class OpType>
auto int8_peer(const char* name = "int8_onednn", Pick pick = Pick::fastest) {
  auto variant =
      peer<OpType, std::uint8_t, std::int8_t>(name, {.weight_bits = safe_weight_bits()}, pick);
  // With 2^16 groups it runs out of memory.
  if (std::is_same_v<OpType, Deconv>) variant.takes = {at_most("g", 4096)};
  return variant;
}

template <class OpType>
auto bf16_peer() {
  auto variant = peer<OpType, BFloat16, BFloat16>(
      "bf16_onednn", {.flush_to_zero = true, .non_finite_unspecified = true}, Pick::fastest);
  variant.target = {avx512_bf16.name, bf16_absence};
  variant.rejects = [](auto& shape) {
    return refusal(shape) != nullptr ? refusal(shape) : bf16_fault(shape);
  };
  return variant;
}

// What dynamically quantized models use.
auto int32_peer() {
  auto variant = peer<MatMul, std::uint8_t, std::int8_t, std::int32_t>(
      "int8_to_s32_onednn", {.weight_bits = safe_weight_bits(), .f32_epilogue = true},
      Pick::fastest);
  variant.supports = batches | transposes;
  return variant;
}

const Registration kMatMulInt32 = int32_peer();
const Registration kMatMulBf16 = bf16_peer<MatMul>();
const Registration kConvBf16 = bf16_peer<Conv>();
const Registration kDeconvBf16 = bf16_peer<Deconv>();
const Registration kMatMulF32 = f32_peer<MatMul>();
const Registration kConvF32 = f32_peer<Conv>();
const Registration kDeconvF32 = f32_peer<Deconv>();
const Registration kMatMulInt8 = int8_peer<MatMul>();
const Registration kConvInt8 = int8_peer<Conv>();
const Registration kDeconvInt8 = int8_peer<Deconv>();
const Registration kDeconvInt8Default =
    int8_peer<Deconv>("int8_onednn_default", Pick::default_only);

}  // namespace
}  // namespace kg::onednn
