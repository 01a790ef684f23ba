#include "kernels/dot/problem.h"

#include "kernels/core/user_inputs.h"
#include "kernels/dot/probes.h"
#include "kernels/dot/quantize.h"
#include "kernels/dot/reference.h"

namespace kg {
namespace {

// Each level mixes far rows and far columns into one product, so an output's error follows the
// largest of them, and not its own terms. A level multiplies that by about the root of 12.
void allow_for_strassen(int levels, Expectation& expected) {
  if (levels == 0) return;
  float largest = 0;
  for (const float sigma : expected.sigmas)
    largest = std::isfinite(sigma) ? std::max(largest, sigma) : largest;
  const auto widened = static_cast<float>(largest * std::pow(3.5, levels));
  for (float& sigma : expected.sigmas) sigma = std::max(sigma, widened);
}

}  // namespace

DotProblem::DotProblem(DotGeometry geometry) : geometry_(std::move(geometry)) {
  for (const Operand* operand : {&geometry_.input, &geometry_.weights, &geometry_.output}) {
    operand->size();  // Refuses a size that would overflow.
  }
}

Signature DotProblem::signature(const Numerics& numerics) const {
  const auto per_channel = [&](const char* name, Format format, bool present) {
    return Operand{name, format, present ? std::vector{geometry_.channels} : std::vector<Index>{},
                   Operand::Role::constant};
  };
  const bool requantizes = numerics.quantized() && numerics.output != s32;
  Signature signature{
      {geometry_.input, geometry_.weights,
       per_channel("bias", numerics.quantized() ? s32 : numerics.output, geometry_.epilogue.bias),
       per_channel("multiplier", f32, requantizes), per_channel("weight_scale", f32, requantizes)},
      geometry_.output};
  signature.inputs[kInput].format = numerics.input;
  signature.inputs[kWeights].format = numerics.weights;
  signature.inputs[kWeights].role = Operand::Role::constant;
  signature.inputs[kWeights].blocks = numerics.weight_blocks;
  signature.output.format = numerics.output;
  if (geometry_.epilogue.add) {
    signature.inputs.emplace_back(signature.output).name = "addend";
    if (geometry_.epilogue.is_in_place) signature.output.aliases = "addend";
  }
  return with_operand_types(signature, numerics);
}

std::vector<Probe> DotProblem::probes(const Numerics& numerics) const {
  return numerics.quantized() ? integer_probes(numerics) : float_probes(geometry_, numerics);
}

Inputs DotProblem::draw(const Probe& probe, int round, const Numerics& numerics,
                        const Random& random) const {
  const DrawRequest request{{signature(numerics), numerics, probe.name, round, random}, geometry_};
  return numerics.quantized() ? draw_integers(request) : draw_floats(request);
}

Expectation DotProblem::reference(const Probe& probe, const Inputs& inputs,
                                  const Numerics& numerics) const {
  Expectation expected = dot_reference(dense_lowering(), geometry_, inputs, numerics,
                                       is_exact(probe, geometry_, numerics), probe.sampled);
  if (!numerics.quantized()) allow_for_strassen(numerics.arithmetic.strassen, expected);
  if (probe.worst_case && !numerics.quantized()) allow_worst_case(inputs, numerics, expected);
  return expected;
}

// n u sum |a| |b|, which holds for any order of any terms.
void DotProblem::allow_worst_case(const Inputs& inputs, const Numerics& numerics,
                                  Expectation& expected) const {
  Inputs magnitudes;
  for (const Tensor& tensor : inputs.tensors) {
    const std::vector<double> values = tensor.view().values();
    magnitudes.tensors.push_back(
        Tensor::generate(f32, tensor.size(), [&](Index i) { return std::abs(values[i]); }));
  }
  DotGeometry linear = geometry_;
  linear.epilogue = {.bias = geometry_.epilogue.bias, .add = geometry_.epilogue.add};
  const std::vector<double> sums =
      dot_reference(dense_lowering(), linear, magnitudes, {}, false).values;
  const Arithmetic& arithmetic = numerics.arithmetic;
  const auto terms = static_cast<double>(geometry_.longest + 1);
  const double relative =
      terms * unit_roundoff(arithmetic.accumulator) * (arithmetic.truncating ? 2 : 1) +
      2 * narrowing_roundoff(arithmetic);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (!std::isfinite(sums[i])) continue;
    expected.sigmas[i] =
        std::max(expected.sigmas[i], static_cast<float>(relative * sums[i] / kLimitInSigmas));
  }
}

std::vector<double> DotProblem::evaluate(const Reals& reals) const {
  const Numerics exact{f64, f64, f64};
  return dot_reference(dense_lowering(), geometry_, convert(reals, exact), exact, true).values;
}

Inputs DotProblem::convert(const Reals& reals, const Numerics& numerics) const {
  if (!numerics.quantized()) return Problem::convert(reals, numerics);
  const Encodings encodings =
      calibrate_dot(*this, reals, numerics, geometry_.channels, dense_lowering().column_step);
  Inputs inputs = quantize(*this, numerics, reals, encodings);
  if (geometry_.epilogue.add) inputs.tensors[kAddend] = encodings.output.encode(reals[kAddend]);
  return inputs;
}

void DotProblem::apply_scales(const std::vector<double>& weight_scales, const Numerics& numerics,
                              Inputs& inputs) const {
  Quantization& q = inputs.quantization;
  set_output_range(geometry_.epilogue, numerics.output, q);
  if (numerics.output == s32) return;
  const Tensor& scales = inputs.tensors[kWeightScale] =
      Tensor::generate(f32, geometry_.channels,
                       [&](Index i) { return weight_scales[i % std::ssize(weight_scales)]; });
  inputs.tensors[kMultiplier] = Tensor::generate(
      f32, geometry_.channels, [&](Index i) { return q.input_scale * scales[i] / q.output_scale; });
}

}  // namespace kg
