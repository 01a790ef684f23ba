// NumPy's .npy format, version 1.0. bf16 is written as float32, since NumPy lacks it.
#pragma once
#include <filesystem>
#include <span>

#include "kernels/tensor.h"

namespace kg {

// Also takes f64 data. Throws if the file cannot be written.
void write_npy(const std::filesystem::path& path, TensorView tensor, std::span<const Index> dims);

}  // namespace kg
