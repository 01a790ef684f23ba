// What matmul, conv and deconv do to a finished dot product, and the operands that it takes.
#pragma once
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include <kernelgate/registry.h>

#pragma GCC visibility push(default)
namespace kg {

// y = clamp(dot + bias + addend, lowest, highest), in real units. NaN passes through.
struct Epilogue {
  static constexpr float kUnbounded = std::numeric_limits<float>::infinity();

  bool bias = false;
  float lowest = -kUnbounded;
  float highest = kUnbounded;
  bool add = false;          // There is an addend, such as a residual.
  bool is_in_place = false;  // The output is the addend's memory.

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
    return kg::bias.when(bias) | (is_relu() ? relu : clamp).when(clamps()) | fused_add.when(add) |
           in_place.when(is_in_place);
  }
  // Reads and writes the attributes `bias`, `add`, `inplace`, `relu` and `clamp=LOW:HIGH`.
  static Epilogue parse(Descriptor& descriptor);
  std::string text() const;
  // The same, with one part left out.
  std::vector<Epilogue> simpler() const;
};

// Attribute texts that between them use every part of an epilogue, for edge sweeps.
const std::vector<std::string>& epilogue_samples();
// The same with an addend.
const std::vector<std::string>& fused_add_samples();

// Positions in the Signature of a dot-product op. The last is there only with `add`.
enum DotOperand : std::uint8_t { kInput, kWeights, kBias, kMultiplier, kWeightScale, kAddend };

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
        addend(binding.inputs.size() > kAddend ? binding.input<Output>(kAddend) : nullptr),
        q(binding.quantization) {}

  // One per output channel, or null. Integer bias is in accumulator steps.
  const Bias* bias;
  // One per output channel for 8-bit outputs, else null:
  //   y = clamp(round((dot + bias) * multiplier) + q.output_zero, q.lowest, q.highest),
  // where multiplier is exactly q.input_scale * weight_scale / q.output_scale.
  const float* multiplier;
  const float* weight_scale;
  // Stored as the output is, or null. For integers it has the output's scale and zero point, and so
  // takes the place of q.output_zero above.
  const Output* addend;
  Quantization q;
};

}  // namespace kg
#pragma GCC visibility pop
