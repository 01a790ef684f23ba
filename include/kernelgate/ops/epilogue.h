// What matmul, conv and deconv do to a finished dot product, and the operands that it takes.
#pragma once
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include <kernelgate/registry.h>

#pragma GCC visibility push(default)
namespace kg {

// y = clamp(dot + bias, lowest, highest), in real units. NaN passes through.
struct Epilogue {
  static constexpr float kUnbounded = std::numeric_limits<float>::infinity();

  bool bias = false;
  float lowest = -kUnbounded;
  float highest = kUnbounded;

  // Whether either bound is finite.
  bool clamps() const { return lowest != -kUnbounded || highest != kUnbounded; }
  // Whether the bounds are exactly those of ReLU.
  bool is_relu() const { return lowest == 0 && highest == kUnbounded; }
  // The clamp alone, without the bias.
  template <class T>
  T activate(T value) const {
    return value < lowest ? T(lowest) : value > highest ? T(highest) : value;
  }

  // What a variant must support for it.
  Features features() const {
    return kg::bias.when(bias) | (is_relu() ? relu : clamp).when(clamps());
  }
  // Reads and writes the attributes `bias`, `relu` and `clamp=LOW:HIGH`.
  static Epilogue parse(Descriptor& descriptor);
  std::string text() const;
  // The same, with one part left out.
  std::vector<Epilogue> simpler() const;
};

// Attribute texts that between them use every part of an epilogue, for edge sweeps.
const std::vector<std::string>& epilogue_samples();

// Positions in the Signature of a dot-product op.
enum DotOperand : std::uint8_t { kInput, kWeights, kBias, kMultiplier, kWeightScale };

// The arguments that all dot-product ops share.
template <class Input, class Weights, class Output>
struct EpilogueArgs {
  static_assert(std::is_integral_v<Input>
                    ? sizeof(Input) == 1 && sizeof(Weights) == 1 && std::is_integral_v<Output>
                    : !std::is_integral_v<Weights> && !std::is_integral_v<Output>,
                "types are all floating-point, or 8-bit inputs with an integer output");
  using Bias = std::conditional_t<std::is_integral_v<Input>, std::int32_t, Output>;

  explicit EpilogueArgs(const Binding& binding)
      : bias(binding.input<Bias>(kBias)),
        multiplier(binding.input<float>(kMultiplier)),
        weight_scale(binding.input<float>(kWeightScale)),
        q(binding.quantization) {}

  // One per output channel, or null. Integer bias is in accumulator steps.
  const Bias* bias;
  // One per output channel for 8-bit outputs, else null:
  //   y = clamp(round((dot + bias) * multiplier) + q.output_zero, q.lowest, q.highest),
  // where multiplier is exactly q.input_scale * weight_scale / q.output_scale.
  const float* multiplier;
  const float* weight_scale;
  Quantization q;
};

}  // namespace kg
#pragma GCC visibility pop
