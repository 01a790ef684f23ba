// Real numbers as an integer dot product takes them.
#pragma once
#include "kernels/dot/problem.h"

namespace kg {

// The values that an integer format holds in `bits` bits.
struct IntegerRange {
  Index lowest, highest;
  Index middle() const { return (lowest + highest + 1) / 2; }
};
IntegerRange integer_range(Format format, int bits = 8);

// Sets the stored output's range from its format and the fused activation.
void set_output_range(const Epilogue& epilogue, Format output, Quantization& q);

// As a runtime would after calibrating on these very data: the input and the output over their
// whole ranges, and the weights symmetrically. Weight i is of output channel
// `i / channel_step % channels`. Whole numbers that fit are kept as they are.
Inputs quantize(const Problem& problem, const Reals& reals, const Numerics& numerics,
                Index channels, Index channel_step);

}  // namespace kg
