#include "models/encoding.h"

#include <cmath>

#include <kernelgate/ops/matmul.h>

#include "kernels/core/calibration.h"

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
std::optional<Encoding> stored_as(const std::optional<QuantParams>& stated, Format format) {
  if (!stated) return is_integer(format) ? std::nullopt : std::optional(Encoding{format});
  if (!is_integer(format) || traits(format).bytes != traits(stated->type).bytes) return {};
  const auto shift = static_cast<int>(traits(format).lowest - traits(stated->type).lowest);
  return Encoding{format, stated->scales, stated->zero + shift};
}

bool is_centred(const Encoding& encoding) {
  return !is_8_bit_integer(encoding.format) ||
         encoding.zero_point == integer_range(encoding.format).middle();
}

bool takes_weights(const Call& call, const CallEncodings& encodings) {
  const Numerics& numerics = encodings.numerics;
  const Encoding& weights = encodings.second;
  const IntegerRange range = integer_range(numerics.weights, numerics.arithmetic.weight_bits);
  if (!numerics.weight_zero_point && weights.zero_point != range.middle()) return false;
  if (numerics.arithmetic.per_tensor_scale && weights.scales.size() > 1) return false;
  return numerics.arithmetic.weight_bits == 8 ||
         are_whole_within(weights.encode(call.operands[kWeights]).view().values(), range);
}

std::optional<CallEncodings> as_stated(const Call& call, const StatedGrids& grids,
                                       const Numerics& numerics) {
  const auto input = stored_as(grids.first, numerics.input);
  const auto output = stored_as(grids.output, numerics.output);
  auto second =
      grids.second ? stored_as(grids.second, numerics.weights) : Encoding{numerics.weights};
  if (!input || !output || !second) return {};
  if (numerics.arithmetic.symmetric && !(is_centred(*input) && is_centred(*output))) return {};
  second->channel_step = channels_of(call).step;
  CallEncodings encodings{{*input, *second, *output, call.keeps_grid()}, numerics};
  if (call.is_dot() && !takes_weights(call, encodings)) return {};
  return encodings;
}

CallEncodings as_calibrated(const Call& call, std::vector<double> truth, const Numerics& numerics,
                            bool feeds_only_relu) {
  const Arithmetic& arithmetic = numerics.arithmetic;
  const bool symmetric = arithmetic.symmetric;
  CallEncodings encodings{{.is_shared = call.keeps_grid()}, numerics};
  if (encodings.is_shared) {
    std::vector<double> all;
    for (const auto& operand : call.operands) all.insert(all.end(), operand.begin(), operand.end());
    encodings.input = encodings.output = calibrate(all, {numerics.input, symmetric});
    return encodings;
  }
  encodings.input = calibrate(call.operands.front(), {numerics.input, symmetric});
  if (call.is_dot()) {
    const Channels channels = channels_of(call);
    const bool has_one_scale = arithmetic.per_tensor_scale || numerics.output == s32;
    encodings.second =
        calibrate(call.operands[kWeights], {.format = numerics.weights,
                                            .keeps_whole_numbers = true,
                                            .channels = has_one_scale ? 1 : channels.count,
                                            .channel_step = channels.step,
                                            .bits = arithmetic.weight_bits});
  } else if (call.operands.size() > 1) {
    encodings.second = calibrate(call.operands[1], {numerics.weights, symmetric});
  }
  if (numerics.output == s32) {
    encodings.output = {s32,
                        {round_to(f32, encodings.input.scale() * encodings.second.scales.front())}};
    return encodings;
  }
  encodings.rectifies = is_integer(numerics.output) && feeds_only_relu && !symmetric;
  if (encodings.rectifies)
    std::ranges::replace_if(truth, [](double value) { return value < 0; }, 0.0);
  encodings.output = calibrate(truth, {numerics.output, symmetric});
  return encodings;
}

}  // namespace

std::optional<CallEncodings> encodings_for(const Call& call, const std::vector<double>& truth,
                                           const Numerics& numerics, bool feeds_only_relu) {
  if (call.stated) return as_stated(call, *call.stated, numerics);
  if (!numerics.has_integers()) return CallEncodings{{}, numerics};
  if (!is_8_bit_integer(numerics.input)) return {};
  return as_calibrated(call, truth, numerics, feeds_only_relu);
}

Inputs encode(const Call& call, const CallEncodings& encodings) {
  const Numerics& numerics = encodings.numerics;
  if (!numerics.has_integers()) return call.problem->convert(call.operands, numerics);
  return quantize(*call.problem, numerics, call.operands, encodings);
}

}  // namespace kg::model
