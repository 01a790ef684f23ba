// A new encoding, with a matmul on it: each 32 weights are signed bytes that share one scale.
#include <algorithm>
#include <cmath>
#include <cstring>

#include <kernelgate/kernelgate.h>

namespace {

constexpr kg::Index kElements = 32;

struct Block {
  float scale;
  std::int8_t steps[kElements];
};

Block block_at(const std::byte* bytes) {
  Block block{};
  std::memcpy(&block, bytes, sizeof block);
  return block;
}

void encode(std::span<const float> values, std::span<std::byte> bytes) {
  Block block{};
  for (const float value : values) block.scale = std::max(block.scale, std::abs(value) / 127);
  for (kg::Index i = 0; i < kElements && block.scale > 0; ++i)
    block.steps[i] = static_cast<std::int8_t>(std::lround(values[i] / block.scale));
  std::memcpy(bytes.data(), &block, sizeof block);
}

void decode(std::span<const std::byte> bytes, std::span<float> values) {
  const Block block = block_at(bytes.data());
  for (kg::Index i = 0; i < kElements; ++i)
    values[i] = block.scale * static_cast<float>(block.steps[i]);
}

constexpr kg::BlockFormat kBytes32{.name = "bytes32",
                                   .elements = kElements,
                                   .bytes = sizeof(Block),
                                   .encode = encode,
                                   .decode = decode};

const kg::Registration matmul = kg::Variant<kg::MatMul, float, kg::Blocks<kBytes32>, float>{
    .name = "block_weights",
    .supports = kg::transposes,
    .rejects =
        [](auto& shape) {
          return shape.transpose_b && !shape.transpose_a ? nullptr : "B must be [n, k]";
        },
    .run =
        [](auto& x, auto&) {
          const kg::Index n = x.shape.n;
          const kg::Index blocks = x.shape.k / kElements;
          for (kg::Index i = 0; i < x.shape.m * n; ++i) {
            x.c[i] = 0;
            for (kg::Index b = 0; b < blocks; ++b) {
              const Block block = block_at(x.b[i % n * blocks + b].bytes.data());
              const float* a = x.a + (i / n * blocks + b) * kElements;
              float sum = 0;
              for (kg::Index p = 0; p < kElements; ++p)
                sum += a[p] * static_cast<float>(block.steps[p]);
              x.c[i] += block.scale * sum;
            }
          }
        }};

}  // namespace
