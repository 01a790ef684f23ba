#include "kernels/core/real_problem.h"

#include <kernelgate/error.h>
#include <kernelgate/sweep.h>

#include "kernels/core/calibration.h"
#include "kernels/core/stored_inputs.h"
#include "kernels/core/user_inputs.h"
#include "kernels/probes/names.h"

namespace kg {
namespace {

constexpr float kTieScale = 0x1p-4F;

// Of the first or the second input.
void set_encoding(Quantization& q, std::size_t input, const Encoding& encoding) {
  if (input == 0) {
    q.input_scale = encoding.scale();
    q.input_zero = encoding.zero_point;
  } else {
    q.weight_scale = encoding.scale();
    q.weight_zero = encoding.zero_point;
  }
}

// Odd multipliers visit every pattern of bits, in an order that spreads any few of them.
double any_value(Format format, const Random& random, Index i) {
  const auto bits = static_cast<std::uint32_t>(
      random.bits(0) + static_cast<std::uint64_t>(i) * (format == f32 ? 0x9e3779b1U : 40503U));
  return format == f32   ? std::bit_cast<float>(bits)
         : format == f16 ? to_double(Half{static_cast<std::uint16_t>(bits)})
                         : to_double(BFloat16{static_cast<std::uint16_t>(bits)});
}

Encoding any_encoding(Format format, bool ties, bool symmetric, const Random& random) {
  const float scale = ties ? kTieScale : static_cast<float>((1 + random.uniform(0)) / 32);
  if (format == s32) return {format, {scale}};
  const Index offset =
      symmetric ? 0 : 2 * random.between(1, 1, 20) * (2 * random.between(2, 0, 1) - 1);
  return {format, {scale}, static_cast<int>(integer_range(format).middle() + offset)};
}

double stored_value(Format format, bool ties, bool extreme, const Random& random, Index i) {
  if (ties && (!is_integer(format) || format == s32))
    return static_cast<double>(random.between(i, -99, 99)) * (format == s32 ? 1 : kTieScale);
  if (!is_integer(format)) return random.normal(i);
  const IntegerRange range = integer_range(format, format == s32 ? 22 : 8);
  if (extreme && random.uniform(~i) < 0.5)
    return static_cast<double>(random.sign(i) < 0 ? range.lowest : range.highest);
  return static_cast<double>(random.between(i, range.lowest, range.highest));
}

}  // namespace

void add_output(double value, double sigma, bool inputs_are_finite, const Arithmetic& arithmetic,
                Expectation& expected) {
  expected.values.push_back(value);
  const bool is_free = !inputs_are_finite && arithmetic.non_finite_unspecified;
  // A result beyond fp32 must overflow, which a finite sigma still asks for.
  expected.sigmas.push_back(is_free ? kUnspecified
                            : std::isfinite(value) && std::isfinite(sigma)
                                ? static_cast<float>(std::min(sigma, 1e37))
                                : 0);
}

// Everything is held whole, so a shape too large for that is declined.
double RealProblem::scratch_elements() const {
  const Signature operands = signature({});
  double elements = 2 * static_cast<double>(operands.output.size());
  for (const Operand& operand : operands.inputs) elements += static_cast<double>(operand.size());
  return elements;
}

std::vector<Probe> RealProblem::probes(const Numerics& numerics) const {
  if (!numerics.has_integers()) return float_probes();
  std::vector<Probe> probes{{kNormalProbe, true}, {kExtremeProbe}};
  const Arithmetic& arithmetic = numerics.arithmetic;
  if (is_integer(numerics.output) && arithmetic.rounding != Rounding::nearest &&
      arithmetic.fixed_output_scale == 0)
    probes.push_back({kTiesProbe});
  return probes;
}

double RealProblem::value(const Draw& draw, std::size_t input, const Random& random,
                          Index i) const {
  if (draw.probe == kEveryMagnitudeProbe)
    return any_value(draw.signature.inputs[input].format, random, i);
  if (draw.probe == kNonFiniteProbe && random.uniform(~i) < 0.05)
    return kNonFinite.at(random.between(i, 0, 2));
  return draw.probe == kNegativeProbe ? -1 - std::abs(random.normal(i)) : random.normal(i);
}

Inputs RealProblem::draw(const Probe& probe, int round, const Numerics& numerics,
                         const Random& random) const {
  const Draw draw{signature(numerics), numerics, probe.name, round, random};
  if (numerics.has_integers()) return draw_quantized(draw, positions_for(probe));
  Inputs inputs;
  for (std::size_t which = 0; which < draw.signature.inputs.size(); ++which)
    inputs.tensors.push_back(draw_input(draw, which));
  return inputs;
}

Tensor RealProblem::draw_input(const Draw& draw, std::size_t input) const {
  return draw.reals(input,
                    [&](const Random& stream, Index i) { return value(draw, input, stream, i); });
}

// Empty for all.
std::vector<Index> RealProblem::positions_for(const Probe& probe) const {
  if (!probe.sampled || !is_elementwise()) return {};
  return sampled_positions(signature({}).output.size());
}

Inputs RealProblem::draw_quantized(const Draw& draw, const std::vector<Index>& positions) const {
  const bool ties = draw.probe == kTiesProbe;
  const bool extreme = draw.probe == kExtremeProbe;
  Inputs inputs;
  for (std::size_t which = 0; which < draw.signature.inputs.size(); ++which) {
    const Format format = draw.signature.inputs[which].format;
    if (which < 2 && is_integer(format)) {
      set_encoding(inputs.quantization, which,
                   any_encoding(format, ties, draw.numerics.arithmetic.symmetric,
                                draw.random.fork("scales").fork(static_cast<Index>(which))));
    }
    inputs.tensors.push_back(draw.tensor(which, [&](const Random& stream, Index i) {
      return stored_value(format, ties, extreme, stream, i);
    }));
  }
  cover_output(draw.numerics, extreme ? 0.3 : 1, positions, inputs);
  Quantization& q = inputs.quantization;
  if (ties && !keeps_quantization()) {
    q.output_scale = 2 * kTieScale;
    q.output_zero = static_cast<int>(integer_range(draw.numerics.output).middle()) +
                    (draw.numerics.arithmetic.symmetric ? 0 : 2);
  }
  // Past the range of int32 too, where a conversion wraps or gives its lowest value.
  Tensor& first = inputs.tensors.front();
  for (Index i = 0;
       extreme && draw.numerics.input != s8 && draw.numerics.input != u8 && i < first.size();
       i += 3) {
    first.set(i, first[i] * (i % 2 == 0 ? 3e9 : HUGE_VAL));
  }
  return inputs;
}

// The real sizes of the integer steps that a kernel multiplies into those of its output.
std::vector<double> RealProblem::rescaled_steps(const Inputs& inputs) const {
  const Quantization& q = inputs.quantization;
  if (inputs.tensors.size() == 1) return {q.input_scale};
  if (has_one_multiplier()) return {double{q.input_scale} * q.weight_scale};
  return {q.input_scale, q.weight_scale};
}

// Makes the output's range this share of what the results need, as far as the variant allows.
void RealProblem::cover_output(const Numerics& numerics, double share,
                               const std::vector<Index>& positions, Inputs& inputs) const {
  if (!is_integer(numerics.output)) return;
  Quantization& q = inputs.quantization;
  const Arithmetic& arithmetic = numerics.arithmetic;
  if (keeps_quantization()) {
    q.output_scale = q.input_scale;
    q.output_zero = q.input_zero;
  } else if (arithmetic.fixed_output_scale != 0) {
    q.output_scale = static_cast<float>(arithmetic.fixed_output_scale);
    q.output_zero = arithmetic.fixed_output_zero;
  } else {
    const Encoding output = calibrate(expect(reals_of(inputs, numerics, positions), {}).values,
                                      {numerics.output, arithmetic.symmetric});
    double scale = output.scale() * share;
    for (const double step : rescaled_steps(inputs)) {
      const double multiplier = allowed_multiplier(step / scale, arithmetic);
      if (numerics.quantized() && multiplier != step / scale) scale = step / multiplier;
    }
    q.output_scale = static_cast<float>(scale);
    q.output_zero = output.zero_point;
  }
  apply_scales({q.weight_scale}, numerics, inputs);
}

Reals RealProblem::reals_of(const Inputs& inputs, const Numerics& numerics,
                            const std::vector<Index>& positions) const {
  const Encodings encodings = encodings_of(inputs.quantization, numerics);
  Reals reals;
  for (const Tensor& tensor : inputs.tensors) {
    const bool is_second = reals.size() == 1 && !keeps_quantization();
    const Tensor sample = Tensor::generate(tensor.view().format, std::ssize(positions),
                                           [&](Index i) { return tensor[positions[i]]; });
    reals.push_back((is_second ? encodings.second : encodings.input)
                        .decode((positions.empty() ? tensor : sample).view()));
  }
  return reals;
}

Expectation RealProblem::reference(const Probe& probe, const Inputs& inputs,
                                   const Numerics& numerics) const {
  const std::vector<Index> positions = positions_for(probe);
  Expectation expected =
      expect(reals_of(inputs, numerics, positions), arithmetic_for(probe, numerics));
  expected.positions = positions;
  const Quantization& q = inputs.quantization;
  constexpr double kRoundoff = unit_roundoff(f32);
  // A kernel may fold the zero points into one constant, whose rounding follows the inputs' ranges.
  constexpr double kStepsOfAByte = 256;
  const double steps_of_inputs = q.input_scale + (inputs.tensors.size() > 1 ? q.weight_scale : 0);
  const double folded = is_8_bit_integer(numerics.input) ? kStepsOfAByte * steps_of_inputs : 0;
  if (!is_integer(numerics.output)) {
    constexpr double kSigmaOfOneRounding = kRoundoff / 4;  // So that the limit is just above it.
    for (float& sigma : expected.sigmas) sigma += static_cast<float>(kSigmaOfOneRounding * folded);
    return expected;
  }
  const Rounding rule = numerics.arithmetic.rounding;
  // Below a half, a fixed-point multiplier is a rounded product and then a rounded shift.
  const double multiplier = rescaled_steps(inputs).front() / q.output_scale;
  const double first_rounding = has_one_multiplier() && multiplier < 0.5 ? binade(multiplier) : 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    const double steps = expected.values[i] / q.output_scale;
    const bool is_tie = probe.name == kTiesProbe && steps - std::floor(steps) == 0.5;
    const double stored = (is_tie ? round_by(rule, steps) : steps) + q.output_zero;
    expected.values[i] = std::isnan(stored) ? 0 : std::clamp<double>(stored, q.lowest, q.highest);
    if (expected.sigmas.empty()) continue;
    // Fixed-point kernels, which declare no rule, keep a multiplier to about 16 bits: 8 for the
    // stored value, and 8 of a step.
    constexpr double kFixedPointSlack = 0x1p-8;
    constexpr double kFewRoundings = 4 * kRoundoff;  // To scale, add, divide and add again.
    const double slack =
        (kLimitInSigmas * expected.sigmas[i] + kFewRoundings * folded) / q.output_scale +
        kFewRoundings * (std::abs(steps) + std::abs(q.output_zero)) +
        (rule == Rounding::nearest ? kFixedPointSlack + first_rounding : 0);
    const bool is_free = expected.sigmas[i] == kUnspecified || std::isnan(stored);
    const bool is_certain =
        is_tie || std::isinf(stored) || std::abs(stored - expected.values[i]) > slack + 1;
    expected.sigmas[i] = is_free      ? kUnspecified
                         : is_certain ? 0
                                      : static_cast<float>(slack / kLimitInSigmas);
  }
  return expected;
}

Inputs RealProblem::convert(const Reals& reals, const Numerics& numerics) const {
  if (!numerics.has_integers()) return Problem::convert(reals, numerics);
  const auto calibrated = [&](const std::vector<double>& values, Format format) {
    return calibrate(values, {.format = format,
                              .symmetric = numerics.arithmetic.symmetric,
                              .keeps_whole_numbers = true});
  };
  Encodings encodings{.is_shared = keeps_quantization()};
  if (encodings.is_shared) {
    std::vector<double> all;
    for (const std::vector<double>& values : reals)
      all.insert(all.end(), values.begin(), values.end());
    encodings.input = encodings.output = calibrated(all, numerics.input);
  } else {
    encodings.input = calibrated(reals.front(), numerics.input);
    if (reals.size() > 1) encodings.second = calibrated(reals[1], numerics.weights);
  }
  Inputs inputs = quantize(*this, numerics, reals, encodings);
  cover_output(numerics, 1, {}, inputs);
  return inputs;
}

void RealProblem::apply_scales(const std::vector<double>& weight_scales, const Numerics& numerics,
                               Inputs& inputs) const {
  Quantization& q = inputs.quantization;
  if (weight_scales.size() != 1) throw InputError("this op takes one scale for each tensor");
  q.weight_scale = static_cast<float>(weight_scales.front());
  if (!is_integer(numerics.output)) return;
  q.lowest = static_cast<int>(traits(numerics.output).lowest);
  q.highest = static_cast<int>(traits(numerics.output).highest);
  if (keeps_quantization() && (q.output_scale != q.input_scale || q.output_zero != q.input_zero)) {
    throw InputError("this op's output has the scale and zero point of its input");
  }
}

}  // namespace kg
