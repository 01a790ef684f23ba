// The first CUDA GPU, as a target. Kernels launch on context.stream().
#pragma once
#include <cuda_runtime_api.h>

#include <kernelgate/context.h>
#include <kernelgate/target.h>

#pragma GCC visibility push(default)
namespace kg {

// Why there is no GPU of compute capability 8.0 or later; empty if there is one.
std::string why_cuda_is_unavailable(std::string_view name);
// Only where why_cuda_is_unavailable is empty.
Device& cuda_device();

// For `.target`.
inline constexpr Target cuda{"cuda", why_cuda_is_unavailable, cuda_device};

// Throws, naming `what`, unless `status` is success.
void check_cuda(cudaError_t status, const char* what);

// Context::stream, in CUDA's type.
inline cudaStream_t stream_of(Context& context) {
  return static_cast<cudaStream_t>(context.stream());
}

}  // namespace kg
#pragma GCC visibility pop
