// The first CUDA GPU, as a target. Kernels launch on context.stream().
#pragma once
#include <cuda_runtime_api.h>

#include "kernels/context.h"
#include "kernels/target.h"

namespace kg {

// Why there is no GPU of compute capability 8.0 or later; empty if there is one.
std::string cuda_absence(std::string_view name);
Device& cuda_device();

inline constexpr Target cuda{"cuda", cuda_absence, cuda_device};

// Throws, naming `what`, unless `status` is success.
void check_cuda(cudaError_t status, const char* what);

inline cudaStream_t stream_of(Context& context) {
  return static_cast<cudaStream_t>(context.stream());
}

}  // namespace kg
