// The cuDNN peers that have engines to tune: conv, deconv, the norms, GELU and attention.
#include <cmath>

#include "cuda/peers/cudnn_engines.h"
#include "cuda/peers/cudnn_filter.h"
#include "cuda/peers/cudnn_operations.h"
#include "cuda/peers/cudnn_variant.h"
#include "cuda/peers/declarations.h"
#include "cuda/staging.h"

namespace kg::cudnn {
namespace {

template <class Describe>
auto rejecting(Describe wanted) {
  return [wanted](const auto& shape) {
    const char* reason = refusal(shape);
    return reason != nullptr ? reason : lacks_engine(wanted(shape));
  };
}

// One that declares that NaN spreads is there to time the engines that the others cannot use, and
// so takes only shapes with several groups.
template <class OpType, class T>
void add_convolution(Arithmetic arithmetic) {
  constexpr bool kIsInteger = std::is_integral_v<T>;
  const auto wanted = [=](const ConvShape& shape, float scale = 1) {
    return wanted_convolution(shape, format_of<T>(), arithmetic, scale);
  };
  add_peer<OpType, T>(
      {.arithmetic = arithmetic,
       .supports = volumes.when(!kIsInteger),
       .rejects =
           [=](const ConvShape& shape) {
             return arithmetic.non_finite_spreads && shape.groups == 1 ? "it has only one group"
                                                                       : rejecting(wanted)(shape);
           },
       .prepare =
           [wanted](auto& constants, Context& context) {
             const ConvShape& s = constants.shape;
             const T* weights = constants.w;
             if (s.transposed) {
               weights = gpu::upload(
                   context,
                   backward_filter(s, gpu::download<T>(context, weights, s.weight_count())));
             }
             const float scale =
                 kIsInteger ? gpu::download<float>(context, constants.multiplier, 1)[0] : 1;
             return [run = prepare_engine(wanted(s, scale), context), weights](auto& x) {
               run({x.x, weights, x.y});
             };
           }},
      arithmetic.non_finite_spreads ? "_grouped" : "");
}

template <class T>
void add_convolutions(const Arithmetic& arithmetic) {
  add_convolution<Conv, T>(arithmetic);
  add_convolution<Deconv, T>(arithmetic);
}

template <class OpType, class T>
void add_norm() {
  const auto wanted = [](const RowShape& shape) {
    return Wanted{normalization(shape, format_of<T>(), std::is_same_v<OpType, LayerNorm>)};
  };
  add_peer<OpType, T>(
      {.rejects = rejecting(wanted), .prepare = [wanted](auto& constants, Context& context) {
         return [run = prepare_engine(wanted(constants.shape), context)](auto& x) {
           std::vector<const void*> tensors{x.x, x.y, &x.shape.epsilon, x.gamma};
           if (x.beta != nullptr) tensors.push_back(x.beta);
           run(tensors);
         };
       }});
}

template <class OpType, class T>
void add_gelu(cudnnPointwiseMode_t mode, const Arithmetic& arithmetic) {
  const auto wanted = [mode](const UnaryShape& shape) {
    return Wanted{activation(shape, format_of<T>(), mode)};
  };
  add_peer<OpType, T>({.arithmetic = arithmetic,
                       .rejects = rejecting(wanted),
                       .prepare = [wanted](auto& constants, Context& context) {
                         return [run = prepare_engine(wanted(constants.shape), context)](auto& x) {
                           run({x.x, x.y});
                         };
                       }});
}

template <class T>
void add_attention() {
  const auto wanted = [](const AttentionShape& shape) {
    return Wanted{attention(shape, format_of<T>())};
  };
  add_peer<Attention, T>({.arithmetic = {.truncating = true, .operands = format_of<T>()},
                          .supports = grouped_heads,
                          .rejects = rejecting(wanted),
                          .prepare = [wanted](auto& constants, Context& context) {
                            const float scale =
                                1 / std::sqrt(static_cast<float>(constants.shape.depth));
                            return [run = prepare_engine(wanted(constants.shape), context),
                                    scale](auto& x) { run({x.q, x.k, x.v, x.y, &scale}); };
                          }});
}

template <class T>
void add_16_bit() {
  add_convolutions<T>({.truncating = true});
  add_convolutions<T>(peers::kCudnnGrouped);
  add_norm<LayerNorm, T>();
  add_norm<RmsNorm, T>();
  add_gelu<Gelu, T>(CUDNN_POINTWISE_GELU_FWD, {});
  add_gelu<GeluTanh, T>(CUDNN_POINTWISE_GELU_APPROX_TANH_FWD, peers::kCudnnGeluTanh);
  add_attention<T>();
}

[[maybe_unused]] const bool kRegistered = [] {
  add_16_bit<Half>();
  add_16_bit<BFloat16>();
  add_convolutions<float>({});
  add_convolutions<float>({.truncating = true, .operands = tf32});
  add_convolution<Conv, std::int8_t>({.per_tensor_scale = true, .symmetric = true});
  return true;
}();

}  // namespace
}  // namespace kg::cudnn
