// Each dequantizes, works on real numbers and quantizes again. The grids go along with the call, so
// that an integer variant gets back the very integers of the model.
#include <cmath>

#include <kernelgate/ops/elementwise.h>

#include "models/ops/layout.h"
#include "models/ops/products.h"

namespace kg::model {
namespace {

// A scale or a zero point for each element of x: from one, one for each index of `axis`, or blocks.
Value spread(const Value& parameter, const Value& x, Index axis, Index block) {
  if (parameter.size() == 1) return expanded(reshaped(parameter, {}), x.dims);
  axis = x.axis(axis);
  if (block <= 0 && parameter.rank() == 1) {
    Dims dims(x.rank() - axis, 1);
    dims.front() = parameter.size();
    return expanded(reshaped(parameter, dims), x.dims);
  }
  if (block <= 0) return expanded(parameter, x.dims);
  require(parameter.rank() == x.rank() && parameter.dims[axis] == divide_up(x.dims[axis], block),
          "its scales do not match its blocks");
  Dims indices(x.dims[axis]);
  for (Index i = 0; i < std::ssize(indices); ++i) indices[i] = i / block;
  return expanded(picked(parameter, axis, indices), x.dims);
}

struct Scaling {
  // Null stands for a scale of 1, or a zero point of 0.
  Scaling(const Value* scales, const Value* zeros, Type stored, Index along = 0,
          Index block_size = 0)
      : scale(scales != nullptr ? *scales : Value{.values = {1}}),
        zero(zeros != nullptr ? *zeros : Value{.values = {0}}),
        type(stored),
        axis(along),
        block(block_size) {
    require(!is_float(type) && scale.size() > 0 && zero.size() > 0,
            "it needs integers with a scale and a zero point");
    // One that the graph computed decides ties, so it gets the bits that its type has.
    for (double& value : scale.values) value = cast_to(scale.type, value);
  }

  // Kernels have one zero point for a tensor, and no blocks.
  std::optional<QuantParams> grid(const Value& x) const {
    const auto is_usable = [](double s) { return s > 0 && std::isfinite(s); };
    if ((scale.size() > 1 && (block > 0 || scale.rank() > 1)) || std::abs(zero.values[0]) > 65535 ||
        std::ranges::count(zero.values, zero.values[0]) != zero.size() ||
        !std::ranges::all_of(scale.values, is_usable)) {
      return {};
    }
    return QuantParams{type, scale.values, static_cast<int>(zero.values[0]),
                       scale.size() > 1 ? x.axis(axis) : 0};
  }

  Value dequantized(const Value& x) const {
    Value y = zipped(zipped(x, spread(zero, x, axis, block), std::minus()),
                     spread(scale, x, axis, block), std::multiplies());
    y.type = scale.type;
    y.grid = grid(x);
    return y;
  }

  Value quantized(const Value& x) const {
    const Value scales = spread(scale, x, axis, block);
    Value y = spread(zero, x, axis, block);
    for (Index i = 0; i < x.size(); ++i)
      y.values[i] = quantize(x.values[i], scales.values[i], y.values[i], type);
    y.type = type;
    y.grid = grid(x);
    return y;
  }

  Value scale, zero;
  Type type;
  Index axis, block;
};

bool suits_a_kernel(const std::optional<QuantParams>& grid, const Value& x) {
  return grid && grid->scales.size() == 1 && is_byte(grid->type) && x.size() > 0;
}

Value quantize_tensor(const Step& step, const Scaling& scaling) {
  const Value& x = step.input(0);
  const std::optional<QuantParams> grid = scaling.grid(x);
  if (!suits_a_kernel(grid, x)) return scaling.quantized(x);
  return scaling.quantized(
      {x.type, x.dims,
       step.kernels(
           {Quantize::op(), std::to_string(x.size()), {x.values}, StatedGrids{{}, {}, grid}})});
}

Scaling scaling_of_pair(const Step& step, Type type) {
  return {&step.input(1), step.optional(2), type, step.integer("axis", 1),
          step.integer("block_size", 0)};
}

Results quantize_linear(const Step& step) {
  const Index stated = step.integer("output_dtype", 0);
  const Type type = step.optional(2) != nullptr ? step.input(2).type
                    : stated != 0               ? type_numbered(stated)
                                                : Type::u8;
  return just(quantize_tensor(step, scaling_of_pair(step, type)));
}

Results dequantize_linear(const Step& step) {
  Value y = scaling_of_pair(step, step.input(0).type).dequantized(step.input(0));
  if (const Index stated = step.integer("output_dtype", 0)) y.type = type_numbered(stated);
  if (suits_a_kernel(y.grid, y))
    y.values = step.kernels(
        {Dequantize::op(), std::to_string(y.size()), {y.values}, StatedGrids{y.grid, {}, {}}});
  return just(std::move(y));
}

Results dynamic_quantize_linear(const Step& step) {
  double lowest = 0;
  double highest = 0;
  for (const double value : step.input(0).values) {
    lowest = std::min(lowest, round_to(f32, value));
    highest = std::max(highest, round_to(f32, value));
  }
  const Value scale{
      .values = {highest > lowest ? round_to(f32, round_to(f32, highest - lowest) / 255) : 1}};
  const Value zero{Type::u8, {}, {quantize(-lowest, scale.values[0], 0, Type::u8)}};
  return {quantize_tensor(step, {&scale, &zero, Type::u8}), scale, zero};
}

using Product = Value (*)(const Step&, const Factors&);

// The axes along which the two operands may have several scales or zero points.
struct Kind {
  Product product;
  Index input_axis, weights_axis;
};

Results integer_product(const Step& step, const Kind& kind) {
  const auto real = [&](std::size_t i, Index axis) {
    return Scaling(nullptr, step.optional(i + 2), step.input(i).type, axis)
        .dequantized(step.input(i));
  };
  Value y = kind.product(step, {real(0, kind.input_axis), real(1, kind.weights_axis), nullptr,
                                QuantParams{Type::s32}});
  y.type = Type::s32;
  return just(std::move(y));
}

Results linear_product(const Step& step, const Kind& kind) {
  const auto real = [&](std::size_t i, Index axis) {
    return Scaling(&step.input(i + 1), &step.input(i + 2), step.input(i).type, axis)
        .dequantized(step.input(i));
  };
  std::optional<Value> bias;
  if (step.optional(8) != nullptr) {
    bias = zipped(
        step.input(8), step.input(4),
        [unit = step.scalar(1)](double steps, double scale) { return steps * unit * scale; });
  }
  const Scaling output(&step.input(6), &step.input(7), step.input(7).type, kind.input_axis);
  return just(output.quantized(kind.product(
      step, {real(0, kind.input_axis), real(3, kind.weights_axis), bias ? &*bias : nullptr,
             output.scale.size() == 1 ? output.grid({}) : std::nullopt})));
}

}  // namespace

void add_quantized_ops(OpTable& table) {
  constexpr Kind kConv{[](const Step& step, const Factors& f) { return convolve(step, f, false); },
                       1, 0};
  constexpr Kind kMatMul{multiply_matrices, -2, -1};
  table["QuantizeLinear"] = {quantize_linear};
  table["DequantizeLinear"] = {dequantize_linear};
  table["DynamicQuantizeLinear"] = {dynamic_quantize_linear};
  table["ConvInteger"] = {[=](const Step& step) { return integer_product(step, kConv); }};
  table["MatMulInteger"] = {[=](const Step& step) { return integer_product(step, kMatMul); }};
  table["QLinearConv"] = {[=](const Step& step) { return linear_product(step, kConv); }};
  table["QLinearMatMul"] = {[=](const Step& step) { return linear_product(step, kMatMul); }};
}

}  // namespace kg::model
