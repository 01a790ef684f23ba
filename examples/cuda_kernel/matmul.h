#pragma once
#include <cuda_runtime_api.h>

#include <cstdint>

// c[m,n] = a[m,k] * b[k,n], on device memory that holds fp16, accumulated in fp32.
void launch_matmul_f16(const void* a, const void* b, void* c, std::int64_t m, std::int64_t n,
                       std::int64_t k, cudaStream_t stream);
