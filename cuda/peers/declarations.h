// How NVIDIA's libraries compute, where it is not the strict reading. None has been confirmed on a
// GPU. Tests show on a CPU kernel with that arithmetic that each is needed, and enough.
#pragma once
#include <kernelgate/arithmetic.h>

namespace kg::peers {

// On rows over 512, cuDNN stores exp in the output's type and then rescales it.
constexpr Arithmetic cudnn_softmax(Format format) { return {.intermediates = format}; }

// It uses tanh.approx.f32.
inline constexpr Arithmetic kCudnnGeluTanh{.function_error = 0x1p-11};

// Its maximum starts from the lowest finite number, so a window of -Inf gives that.
inline constexpr Arithmetic kCudnnPool{.non_finite_unspecified = true};

// Its tensor-core engines for several groups do not promise to keep a NaN within its group.
inline constexpr Arithmetic kCudnnGrouped{.truncating = true, .non_finite_spreads = true};

// On small, odd shapes cuBLASLt adds the bias to a sum that is already in the output's type.
constexpr Arithmetic cublaslt_16_bit(Format format) {
  return {.truncating = true, .intermediates = format};
}

}  // namespace kg::peers
