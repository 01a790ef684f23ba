// How real numbers are stored: as floats, as integers with scales and a zero point, or in blocks.
#pragma once
#include <span>
#include <vector>

#include <kernelgate/tensor.h>

#pragma GCC visibility push(default)
namespace kg {

// A format that stores a fixed number of neighbouring elements in a fixed number of bytes, with
// any scales among those bytes:
//
//   constexpr kg::BlockFormat kMine{.name = "mine", .elements = 32, .bytes = 18, ...};
//   kg::Variant<kg::MatMul, float, kg::Blocks<kMine>, float>{...}
//
// It applies to an op's weights, along their last stored dimension. A kernel is judged on the
// decoded weights, and its signal-to-noise ratio is against those before they were encoded.
struct BlockFormat {
  const char* name;  // The precision of its variants. Letters, digits and '_'.
  Index elements, bytes;
  // Each takes one block. `encode` gets finite values, and `decode` only what `encode` wrote.
  void (*encode)(std::span<const float> values, std::span<std::byte> block);
  void (*decode)(std::span<const std::byte> block, std::span<float> values);
};

// One block. As a variant's weight type, it makes the kernel's weights a pointer to blocks.
template <const BlockFormat& kFormat>
struct Blocks {
  static constexpr const BlockFormat* kBlockFormat = &kFormat;
  std::array<std::byte, kFormat.bytes> bytes;
};

// real = scale * (stored - zero_point)
struct Encoding {
  Format format = f32;
  // One, or one for each channel. Element i is of channel `i / channel_step % scales.size()`.
  std::vector<double> scales = {1};
  int zero_point = 0;
  Index channel_step = 1;
  int bits = 0;                         // Of an integer format that are used; 0 for all.
  const BlockFormat* blocks = nullptr;  // If set, the other members do not apply.

  // The scale of a tensor that has only one, as kernels get it.
  float scale() const { return static_cast<float>(scales.front()); }

  // Rounds to nearest with ties to even, and saturates integers. Blocks come as a tensor of bytes,
  // and need a whole number of blocks.
  Tensor encode(std::span<const double> reals) const;
  // Exact, apart from the rounding of a product in fp64.
  std::vector<double> decode(TensorView stored) const;
};

}  // namespace kg
#pragma GCC visibility pop
