// NumPy's .npy format, and bare elements.
#pragma once
#include <filesystem>
#include <span>

#include "kernels/core/user_inputs.h"

namespace kg {

// Elements in the machine's byte order.
std::vector<double> widen(const std::string& data, Format format);
std::vector<double> widen_integers(const std::string& data, Index bytes, bool is_signed);

// Floats, bfloat16, booleans and integers of up to 64 bits, in either byte order and either memory
// order. Integers of a type that no tensor has are marked s32. Throws InputError.
Array read_npy(const std::filesystem::path& path, bool takes_booleans = true);
// A file of nothing but elements, row-major and in the machine's byte order. Throws InputError.
Array read_raw(const std::filesystem::path& path, Format format, std::vector<Index> dims);

// Version 1.0. Also takes f64 data; bf16 is written as float32, since NumPy lacks it. Throws if the
// file cannot be written.
void write_npy(const std::filesystem::path& path, TensorView tensor, std::span<const Index> dims);
// The same, into a user's folder, where it replaces only what an earlier call wrote, unchanged.
void dump_npy(const std::filesystem::path& path, TensorView tensor, std::span<const Index> dims);

}  // namespace kg
