#pragma once
#include <array>

namespace kg::simd {

// GELU is max(x, 0) - |x| tail(|x|). Piece i is a polynomial for the tail around i * kWidth, to
// within 1e-8; the last piece is zero.
struct GeluTable {
  static constexpr int kPieces = 16, kTerms = 6;
  static constexpr float kWidth = 0.390625F;

  alignas(64) std::array<std::array<float, kPieces>, kTerms> terms;  // Lowest power first.
};

const GeluTable& gelu_table(bool tanh_form);

}  // namespace kg::simd
