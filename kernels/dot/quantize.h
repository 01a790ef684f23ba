// Real numbers as an integer dot product takes them.
#pragma once
#include "kernels/core/calibration.h"
#include "kernels/core/stored_inputs.h"
#include "kernels/dot/problem.h"

namespace kg {

// Sets the stored output's range from its format and the fused activation.
void set_output_range(const Epilogue& epilogue, Format output, Quantization& q);

// As a runtime would after calibrating on these very data: the input and the output over their
// whole ranges, and the weights symmetrically. Weight i is of output channel
// `i / channel_step % channels`. Whole numbers that fit are kept as they are.
Encodings calibrate_dot(const Problem& problem, const Reals& reals, const Numerics& numerics,
                        Index channels, Index channel_step);

}  // namespace kg
