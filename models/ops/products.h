// For the float ops, and for the quantized ones once they have dequantized their operands.
#pragma once
#include "models/ops/table.h"

namespace kg::model {

struct Factors {
  const Value &x, &w;
  const Value* bias;  // One for each output channel, or null.
  std::optional<QuantParams> output;
};

Value convolve(const Step& step, const Factors& factors, bool transposed);
Value multiply_matrices(const Step& step, const Factors& factors);

}  // namespace kg::model
