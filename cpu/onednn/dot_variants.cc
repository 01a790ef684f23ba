// oneDNN as the CPU peer, with its weights reordered beforehand. The plain names take the fastest
// implementation that it offers; `_default` takes the one that a program gets without asking.
#include <omp.h>

#include <memory>
#include <unordered_map>

#include "cpu/onednn/descriptors.h"
#include "cpu/onednn/implementations.h"

namespace kg::onednn {
namespace {

using Type = dnnl::memory::data_type;

class Call {
 public:
  template <class Args>
  Call(const Args& constants, const Types& types, Pick pick, Context& context)
      : context_(context),
        description_(describe(constants.shape, types)),
        threads_(context.threads()) {
    omp_set_num_threads(threads_);
    attributes_.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    if (types.input != Type::f32) add_quantization(constants.q, constants.weight_scale);
    add_activation(constants.shape.epilogue);
    if (constants.bias != nullptr) {
      // oneDNN adds its bias after scaling, in real units.
      auto* bias = context.allocate<float>(description_.channels);
      for (Index c = 0; c < description_.channels; ++c) {
        const float scale = constants.weight_scale != nullptr
                                ? constants.q.input_scale * constants.weight_scale[c]
                                : 1;
        bias[c] = static_cast<float>(constants.bias[c]) * scale;
      }
      bind(DNNL_ARG_BIAS, description_.bias, bias);
    }

    const dnnl::primitive_desc chosen =
        pick_implementation(description_.primitive(attributes_), pick, context);
    primitive_ = dnnl::primitive(chosen);
    reorder_weights(constants.weights(), chosen.weights_desc(0));
    const auto scratch = static_cast<Index>(chosen.scratchpad_desc().get_size());
    if (scratch > 0)
      bind(DNNL_ARG_SCRATCHPAD, chosen.scratchpad_desc(), context.workspace<char>(scratch));
    input_ = bind(DNNL_ARG_SRC, description_.input, nullptr);
    output_ = bind(DNNL_ARG_DST, description_.output, nullptr);
    for (const auto& [key, memory] : memories_) arguments_.push_back({key, memory.get()});
  }

  void run(const void* input, void* output) {
    omp_set_num_threads(threads_);
    input_.set_data_handle(const_cast<void*>(input));
    output_.set_data_handle(output);
    // The C call, since the C++ one builds this list anew each time.
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(primitive_.get(), stream_.get(), static_cast<int>(arguments_.size()),
                               arguments_.data()),
        "cannot execute the primitive");
    stream_.wait();
  }

 private:
  dnnl::memory bind(int key, const dnnl::memory::desc& desc, const void* data) {
    return memories_[key] = dnnl::memory(desc, engine(), const_cast<void*>(data));
  }

  template <class T>
  void bind_scalar(int key, Type type, T value) {
    T* stored = context_.allocate<T>(1);
    *stored = value;
    bind(key, {{1}, type, dnnl::memory::format_tag::a}, stored);
  }

  void add_quantization(const Quantization& q, const float* weight_scale) {
    attributes_.set_scales_mask(DNNL_ARG_WEIGHTS, q.per_channel ? description_.channel_mask : 0);
    bind(DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS,
         {{q.per_channel ? description_.channels : 1}, Type::f32, dnnl::memory::format_tag::a},
         weight_scale);
    for (const auto& [operand, scale, zero] :
         {std::tuple(DNNL_ARG_SRC, q.input_scale, q.input_zero),
          std::tuple(DNNL_ARG_DST, q.output_scale, q.output_zero)}) {
      attributes_.set_scales_mask(operand, 0);
      bind_scalar(DNNL_ARG_ATTR_SCALES | operand, Type::f32, scale);
      if (zero == 0) continue;
      attributes_.set_zero_points_mask(operand, 0);
      bind_scalar(DNNL_ARG_ATTR_ZERO_POINTS | operand, Type::s32, zero);
    }
  }

  void add_activation(const Epilogue& epilogue) {
    if (!epilogue.clamps()) return;
    dnnl::post_ops after;
    if (epilogue.is_relu()) {
      after.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
    } else {
      after.append_eltwise(dnnl::algorithm::eltwise_clip, epilogue.lowest, epilogue.highest);
    }
    attributes_.set_post_ops(after);
  }

  void reorder_weights(const void* weights, const dnnl::memory::desc& layout) {
    dnnl::memory given(description_.weights, engine(), const_cast<void*>(weights));
    dnnl::memory packed = bind(DNNL_ARG_WEIGHTS, layout,
                               context_.allocate<char>(static_cast<Index>(layout.get_size())));
    dnnl::reorder(given, packed).execute(stream_, given, packed);
    stream_.wait();
  }

  Context& context_;
  Description description_;
  int threads_;
  dnnl::stream stream_{engine()};
  dnnl::primitive_attr attributes_;
  dnnl::primitive primitive_;
  std::unordered_map<int, dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
  dnnl::memory input_, output_;
};

template <class OpType, class Input, class Weights>
Variant<OpType, Input, Weights> peer(const char* name, Types types, Arithmetic arithmetic,
                                     Pick pick) {
  return {.name = name,
          .peer = true,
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
              [types, pick](auto& constants, Context& context) {
                const auto call = std::make_shared<Call>(constants, types, pick, context);
                return [call](auto& x) { call->run(x.input(), x.output()); };
              }};
}

template <class OpType>
auto f32_peer() {
  // Its fused ReLU and clamp turn NaN into a bound.
  return peer<OpType, float, float>("f32_onednn", {Type::f32, Type::f32, Type::f32},
                                    {.non_finite_unspecified = true}, Pick::fastest);
}

template <class OpType>
auto int8_peer(const char* name = "int8_onednn", Pick pick = Pick::fastest) {
  return peer<OpType, std::uint8_t, std::int8_t>(name, {Type::u8, Type::s8, Type::u8},
                                                 {.weight_bits = safe_weight_bits()}, pick);
}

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
