// What a dot product is given before it runs.
#pragma once
#include <functional>

#include <kernelgate/ops/epilogue.h>

#include "cpu/simd/micro_kernels.h"

namespace kg::simd {

template <class Input>
struct Constants {
  const WeightOf<Input>* weights;
  std::vector<SumOf<Input>> bias;  // For each output channel, as is `multiplier` for integers.
  std::vector<float> multiplier;
  Finish finish;
  int input_zero = 0;
};

template <class Input>
SumOf<Input> widened(auto value) {
  if constexpr (std::is_arithmetic_v<decltype(value)>) {
    return value;
  } else {
    return static_cast<float>(to_double(value));
  }
}

template <class Input>
Constants<Input> constants_of(const EpilogueArgs<Input, WeightOf<Input>, Input>& args,
                              const WeightOf<Input>* weights, const Epilogue& epilogue,
                              Index channels) {
  const Quantization& q = args.q;
  Constants<Input> constants{weights,
                             std::vector<SumOf<Input>>(channels),
                             std::vector<float>(channels),
                             {epilogue.clamps(), epilogue.lowest, epilogue.highest},
                             q.input_zero};
  if (args.bias != nullptr)
    std::transform(args.bias, args.bias + channels, constants.bias.begin(),
                   [](auto bias) { return widened<Input>(bias); });
  if constexpr (std::is_integral_v<Input>) {
    std::copy_n(args.multiplier, channels, constants.multiplier.begin());
    constants.finish = {true, static_cast<float>(q.lowest - q.output_zero),
                        static_cast<float>(q.highest - q.output_zero), q.output_zero};
  }
  return constants;
}

// Folds the input's zero point into a bias. Sums may wrap on the way to a result that fits.
template <class Input>
void fold_zero_point(SumOf<Input>& bias, int input_zero, WeightOf<Input> weight) {
  if constexpr (std::is_integral_v<Input>)
    bias = static_cast<std::int32_t>(Index{bias} - Index{input_zero} * weight);
}

// A prepared product.
template <class Input>
using Runner = std::function<void(const Input* input, Input* output)>;

}  // namespace kg::simd
