// The kernels that the device itself needs.
#pragma once
#include "cuda/cuda_device.h"

namespace kg::gpu {

// Holds the stream until the host sets `*released`, which is mapped memory, or for a second.
void block_stream(const volatile int* released, cudaStream_t stream);

// c[m,n] = a[m,k] * b[k,n], row-major on the device.
struct Fp64Product {
  const double *a, *b;
  double* c;
  Index m, n, k;
};
void multiply(const Fp64Product& product, cudaStream_t stream);

}  // namespace kg::gpu
