#include "models/encoding.h"

#include <cmath>

#include "kernels/dot/quantize.h"
#include "kernels/ops/matmul.h"

namespace kg::model {
namespace {

struct Channels {
  Index count, step;
};

// Weight i belongs to output channel i / step % count.
Channels channels_of(const Call& call) {
  if (!call.is_dot()) return {1, 1};
  const Index count = call.problem->signature({}).output.dims.back();
  return {count, call.op == &MatMul::op() ? 1 : std::ssize(call.operands[kWeights]) / count};
}

// u8 and s8 hold the same numbers, 128 apart.
std::optional<Affine> stored_as(const std::optional<Grid>& grid, Format format) {
  if (!grid) return is_integer(format) ? std::nullopt : std::optional(Affine{});
  if (!is_integer(format) || traits(format).bytes != traits(grid->type).bytes) return {};
  return Affine{static_cast<float>(grid->scales.front()),
                grid->zero + static_cast<int>(traits(format).lowest - traits(grid->type).lowest)};
}

bool is_centred(Affine affine, Format format) {
  return traits(format).bytes != 1 || affine.zero == integer_range(format).middle();
}

bool takes_weights(const Call& call, const Encoding& e) {
  const Arithmetic& arithmetic = e.numerics.arithmetic;
  const IntegerRange range = integer_range(e.numerics.weights, arithmetic.weight_bits);
  if ((!e.numerics.weight_zero_point && e.second_zero != range.middle()) ||
      (arithmetic.per_tensor_scale && e.second_scales.size() > 1)) {
    return false;
  }
  return arithmetic.weight_bits == 8 ||
         are_whole_within(encode(call, e).tensors[kWeights].view().values(), range);
}

std::optional<Encoding> as_stated(const Call& call, const StatedGrids& grids,
                                  const Numerics& numerics) {
  const auto input = stored_as(grids.first, numerics.input);
  const auto output = stored_as(grids.output, numerics.output);
  const auto second = grids.second ? stored_as(grids.second, numerics.weights) : Affine{};
  if (!input || !output || !second) return {};
  if (numerics.arithmetic.symmetric &&
      !(is_centred(*input, numerics.input) && is_centred(*output, numerics.output)))
    return {};
  const Encoding encoding{numerics, *input, *output, grids.second.value_or(Grid()).scales,
                          second->zero};
  return !call.is_dot() || takes_weights(call, encoding) ? std::optional(encoding) : std::nullopt;
}

Encoding as_calibrated(const Call& call, std::vector<double> truth, const Numerics& numerics,
                       bool feeds_only_relu) {
  const bool symmetric = numerics.arithmetic.symmetric;
  Encoding e{numerics};
  if (call.keeps_grid()) {
    std::vector<double> all;
    for (const auto& operand : call.operands) all.insert(all.end(), operand.begin(), operand.end());
    e.input = e.output = covering(all, numerics.input, symmetric);
    return e;
  }
  e.input = covering(call.operands.front(), numerics.input, symmetric);
  if (call.is_dot()) {
    const IntegerRange range = integer_range(numerics.weights, numerics.arithmetic.weight_bits);
    const Channels channels = channels_of(call);
    const bool is_one = numerics.arithmetic.per_tensor_scale || numerics.output == s32;
    e.second_scales =
        weight_steps(call.operands[kWeights], range, is_one ? 1 : channels.count, channels.step);
    // A channel of next to no weights still has to hold its bias.
    const double least = std::ranges::max(e.second_scales) * 0x1p-10;
    for (double& scale : e.second_scales) scale = short_above(std::max(scale, least));
    e.second_zero = static_cast<int>(range.middle());
  } else if (call.operands.size() > 1) {
    const Affine second = covering(call.operands[1], numerics.weights, symmetric);
    e.second_scales = {second.scale};
    e.second_zero = second.zero;
  }
  if (numerics.output == s32) {
    e.output.scale = static_cast<float>(e.input.scale * e.second_scales.front());
  } else if (is_integer(numerics.output)) {
    e.rectifies = feeds_only_relu && !symmetric;
    if (e.rectifies) std::ranges::replace_if(truth, [](double value) { return value < 0; }, 0.0);
    e.output = covering(truth, numerics.output, symmetric);
  }
  return e;
}

}  // namespace

std::optional<Encoding> encoding_for(const Call& call, const std::vector<double>& truth,
                                     const Numerics& numerics, bool feeds_only_relu) {
  if (call.stated) return as_stated(call, *call.stated, numerics);
  if (!numerics.has_integers()) return Encoding{numerics};
  if (!numerics.quantized() || traits(numerics.input).bytes != 1) return {};
  return as_calibrated(call, truth, numerics, feeds_only_relu);
}

Inputs encode(const Call& call, const Encoding& e) {
  if (!e.numerics.has_integers()) return call.problem->convert(call.operands, e.numerics);
  const Signature signature = call.problem->signature(e.numerics);
  const Index scales = std::ssize(e.second_scales);
  const Index channel_step = channels_of(call).step;
  Inputs inputs{{},
                {.input_zero = e.input.zero,
                 .weight_zero = e.second_zero,
                 .output_zero = e.output.zero,
                 .input_scale = e.input.scale,
                 .output_scale = e.output.scale,
                 .per_channel = scales > 1}};
  for (const std::vector<double>& reals : call.operands) {
    const std::size_t which = inputs.tensors.size();
    const auto store = [&](auto steps_at) {
      inputs.tensors.push_back(
          Tensor::generate(signature.inputs[which].format, std::ssize(reals), steps_at));
    };
    if (which == 0 || call.keeps_grid()) {
      store([&](Index i) { return reals[i] / e.input.scale + e.input.zero; });
    } else if (which == 1) {
      store([&](Index i) {
        return reals[i] / e.second_scales[i / channel_step % scales] + e.second_zero;
      });
    } else {
      store([&](Index i) {
        return std::clamp(reals[i] / e.input.scale / e.second_scales[i % scales], -0x1p30, 0x1p30);
      });
    }
  }
  call.problem->apply_scales(e.second_scales, e.numerics, inputs);
  return inputs;
}

std::vector<double> decode(const Tensor& output, const Encoding& encoding) {
  std::vector<double> values = output.view().values();
  if (!is_integer(encoding.numerics.output)) return values;
  for (double& value : values) value = (value - encoding.output.zero) * encoding.output.scale;
  return values;
}

}  // namespace kg::model
