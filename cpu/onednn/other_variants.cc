// oneDNN as the peer for the ops that are not dot products.
#include <memory>

#include <kernelgate/ops/elementwise.h>
#include <kernelgate/ops/movement.h>
#include <kernelgate/ops/pool.h>
#include <kernelgate/ops/row_ops.h>

#include "cpu/onednn/invocation.h"

namespace kg::onednn {
namespace {

using Algorithm = dnnl::algorithm;
using Desc = dnnl::memory::desc;
constexpr auto kInference = dnnl::prop_kind::forward_inference;

// `describe` finishes the invocation from the constants, and `addresses` lists a call's operands.
template <class OpType, class X, class Y = X, class Describe, class Addresses>
Variant<OpType, X, X, Y> peer(Arithmetic arithmetic, Describe describe, Addresses addresses) {
  return {.name = Numerics{format_of<X>(), f32, format_of<Y>()}.precision() + "_onednn",
          .peer = true,
          .arithmetic = arithmetic,
          .supports = volumes | averages | broadcasts,
          .prepare = [=](auto& constants, Context& context) {
            const auto invocation = std::make_shared<Invocation>(context);
            describe(constants, *invocation);
            return [=](auto& x) { invocation->run(addresses(x)); };
          }};
}

constexpr auto kInputAndOutput = [](auto& x) { return std::array<const void*, 2>{x.x, x.y}; };

void finish(Invocation& invocation, const dnnl::primitive_desc_base& primitive, const Desc& x,
            const Desc& y) {
  invocation.finish(primitive, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
}

template <class OpType>
auto activation(Algorithm algorithm, double function_error) {
  return peer<OpType, float>(
      {.function_error = function_error, .non_finite_unspecified = true},
      [algorithm](auto& x, Invocation& invocation) {
        const Desc all = dense({x.shape.count}, type_of<float>());
        const float alpha = algorithm == Algorithm::eltwise_swish ? 1 : 0;
        finish(invocation,
               dnnl::eltwise_forward::primitive_desc(engine(), kInference, algorithm, all, all,
                                                     alpha, 0.0F, invocation.attributes()),
               all, all);
      },
      kInputAndOutput);
}

template <class OpType, class X, class Y>
auto conversion() {
  return peer<OpType, X, Y>(
      {},
      [](auto& x, Invocation& invocation) {
        if (std::is_integral_v<X>)
          invocation.quantize(DNNL_ARG_SRC, x.q.input_scale, x.q.input_zero);
        if (std::is_integral_v<Y>)
          invocation.quantize(DNNL_ARG_DST, x.q.output_scale, x.q.output_zero);
        const Desc from = dense({x.shape.count}, type_of<X>());
        const Desc to = dense({x.shape.count}, type_of<Y>());
        finish(invocation,
               dnnl::reorder::primitive_desc(engine(), from, engine(), to, invocation.attributes()),
               from, to);
      },
      kInputAndOutput);
}

template <class OpType>
auto row_op(Arithmetic arithmetic) {
  return peer<OpType, float>(
      arithmetic,
      [](auto& x, Invocation& invocation) {
        const Desc rows = dense({x.shape.rows, x.shape.columns}, type_of<float>());
        if (std::is_same_v<OpType, Softmax>) {
          return finish(invocation,
                        dnnl::softmax_forward::primitive_desc(engine(), kInference,
                                                              Algorithm::softmax_accurate, rows,
                                                              rows, 1, invocation.attributes()),
                        rows, rows);
        }
        using Flags = dnnl::normalization_flags;
        const Desc row = dense({x.shape.columns}, type_of<float>());
        invocation.bind(DNNL_ARG_SCALE, row, x.gamma);
        if (x.beta != nullptr) invocation.bind(DNNL_ARG_SHIFT, row, x.beta);
        const Flags flags =
            Flags::use_scale | (x.beta != nullptr ? Flags::use_shift : Flags::rms_norm);
        finish(
            invocation,
            dnnl::layer_normalization_forward::primitive_desc(
                engine(), kInference, rows, rows, x.shape.epsilon, flags, invocation.attributes()),
            rows, rows);
      },
      kInputAndOutput);
}

template <bool kMultiplies>
auto binary() {
  auto variant = peer<BinaryOp<kMultiplies>, float>(
      {},
      [](auto& x, Invocation& invocation) {
        const Desc a = dense(x.shape.a, type_of<float>());
        const Desc b = dense(x.shape.b, type_of<float>());
        const Desc c = dense(x.shape.c, type_of<float>());
        invocation.finish(dnnl::binary::primitive_desc(
                              engine(), kMultiplies ? Algorithm::binary_mul : Algorithm::binary_add,
                              a, b, c, invocation.attributes()),
                          {{DNNL_ARG_SRC_0, a}, {DNNL_ARG_SRC_1, b}, {DNNL_ARG_DST, c}});
      },
      [](auto& x) { return std::array<const void*, 3>{x.a, x.b, x.c}; });
  return variant;
}

template <class T>
auto pool() {
  auto variant = peer<Pool, T>(
      {.non_finite_unspecified = true},
      [](auto& x, Invocation& invocation) {
        const Windows windows(x.shape);
        const Desc from(windows.input, type_of<T>(), windows.layout);
        const Desc to(windows.output, type_of<T>(), windows.layout);
        const Algorithm algorithm =
            std::array{Algorithm::pooling_max, Algorithm::pooling_avg_exclude_padding,
                       Algorithm::pooling_avg_include_padding}
                .at(static_cast<std::size_t>(x.shape.kind));
        finish(invocation,
               dnnl::pooling_forward::primitive_desc(
                   engine(), kInference, algorithm, from, to, windows.steps, windows.kernel,
                   windows.gaps, windows.leading, windows.trailing, invocation.attributes()),
               from, to);
      },
      kInputAndOutput);
  variant.supports = variant.supports | uneven_padding;
  variant.rejects = [](const PoolShape& s) -> const char* {
    if (std::is_integral_v<T> && s.kind == PoolKind::avg_pad)
      return "oneDNN pads with 0, not with the zero point";
    for (const Axis& axis : s.axes()) {
      if (std::max(axis.pad, s.trailing_pad(axis)) >= axis.extent() ||
          (axis.dilation > 1 && axis.in < std::max(axis.extent(), axis.dilation))) {
        return "oneDNN takes no window that could lie wholly in padding";
      }
    }
    return refusal(s);
  };
  return variant;
}

template <class T>
auto permute() {
  return peer<Permute, T>(
      {},
      [](auto& x, Invocation& invocation) {
        const Desc from = dense(x.shape.sizes, type_of<T>());
        dnnl::memory::dims steps(x.shape.order.size());
        for (Index dim = std::ssize(steps) - 1, step = 1; dim >= 0;
             step *= x.shape.sizes[x.shape.order[dim--]])
          steps[x.shape.order[dim]] = step;
        const Desc to(x.shape.sizes, type_of<T>(), steps);
        finish(invocation,
               dnnl::reorder::primitive_desc(engine(), from, engine(), to, invocation.attributes()),
               from, to);
      },
      kInputAndOutput);
}

template <class T>
auto concat() {
  return peer<Concat, T>(
      {},
      [](auto& x, Invocation& invocation) {
        std::vector<Desc> inputs;
        std::vector<Invocation::Live> operands;
        Index total = 0;
        for (const Index width : x.shape.widths) {
          operands.push_back({DNNL_ARG_MULTIPLE_SRC + static_cast<int>(inputs.size()),
                              dense({x.shape.outer, width}, type_of<T>())});
          inputs.push_back(operands.back().desc);
          total += width;
        }
        operands.push_back({DNNL_ARG_DST, dense({x.shape.outer, total}, type_of<T>())});
        invocation.finish(dnnl::concat::primitive_desc(engine(), operands.back().desc, 1, inputs,
                                                       invocation.attributes()),
                          operands);
      },
      [](auto& x) {
        std::vector<const void*> addresses(x.x.begin(), x.x.end());
        addresses.push_back(x.y);
        return addresses;
      });
}

const Registration kRegistrations[] = {
    activation<Relu>(Algorithm::eltwise_relu, 0),
    activation<Sigmoid>(Algorithm::eltwise_logistic, 0),
    activation<Tanh>(Algorithm::eltwise_tanh, 0),
    activation<Silu>(Algorithm::eltwise_swish, 0),
    activation<Gelu>(Algorithm::eltwise_gelu_erf, 2e-7),
    activation<GeluTanh>(Algorithm::eltwise_gelu_tanh, 0),
    conversion<Quantize, float, std::uint8_t>(),
    conversion<Dequantize, std::uint8_t, float>(),
    conversion<Requantize, std::uint8_t, std::uint8_t>(),
    row_op<Softmax>({.non_finite_unspecified = true}),
    row_op<LayerNorm>({}),
    row_op<RmsNorm>({}),
    binary<false>(),
    binary<true>(),
    pool<float>(),
    pool<std::uint8_t>(),
    permute<float>(),
    permute<std::uint8_t>(),
    concat<float>(),
    concat<std::uint8_t>(),
};

}  // namespace
}  // namespace kg::onednn
