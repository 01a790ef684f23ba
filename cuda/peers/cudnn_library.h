#pragma once
#include <cudnn.h>

#include <stdexcept>

#include <kernelgate/cuda.h>

namespace kg::cudnn {

inline void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuDNN: ") + cudnnGetErrorString(status));
}

// On the CUDA device's stream.
inline cudnnHandle_t library() {
  static cudnnHandle_t handle = nullptr;
  if (handle == nullptr) {
    check(cudnnCreate(&handle));
    check(cudnnSetStream(handle, static_cast<cudaStream_t>(cuda_device().stream())));
  }
  return handle;
}

constexpr cudnnDataType_t type_of(Format format) {
  return format == f16    ? CUDNN_DATA_HALF
         : format == bf16 ? CUDNN_DATA_BFLOAT16
         : format == s8   ? CUDNN_DATA_INT8
                          : CUDNN_DATA_FLOAT;
}

inline const char* beyond_32_bits(Index elements) {
  return elements > 0x7fff'ffff ? "cuDNN takes fewer than 2^31 elements" : nullptr;
}

}  // namespace kg::cudnn
