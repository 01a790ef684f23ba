// The kernels that the device itself needs.
#pragma once
#include <kernelgate/cuda.h>

namespace kg::gpu {

// In pinned memory.
struct Blocker {
  int is_released;  // Set by the host.
  int gave_up;      // Set by the GPU.
};
// Holds the stream until it is released, or gives up after a second.
void block_stream(volatile Blocker* blocker, cudaStream_t stream);

// c[m,n] = a[m,k] * b[k,n], row-major on the device.
struct Fp64Product {
  const double *a, *b;
  double* c;
  Index m, n, k;
};
void multiply(const Fp64Product& product, cudaStream_t stream);

}  // namespace kg::gpu
