#include "cpu/simd/gelu_table.h"

#include <cmath>
#include <numbers>

namespace kg::simd {
namespace {

constexpr int kTerms = GeluTable::kTerms;

double tail_of(double x, bool tanh_form) {
  if (!tanh_form) return std::erfc(x / std::numbers::sqrt2) / 2;
  return 1 / (1 + std::exp(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi *
                           (x + 0.044715 * x * x * x)));
}

// Interpolates at Chebyshev's points, by Newton's differences.
std::array<double, kTerms> fit(double centre, bool tanh_form) {
  std::array<double, kTerms> points{};
  std::array<double, kTerms> terms{};
  for (int i = 0; i < kTerms; ++i) {
    points[i] = GeluTable::kWidth / 2 * std::cos(std::numbers::pi * (i + 0.5) / kTerms);
    terms[i] = tail_of(centre + points[i], tanh_form);
  }
  for (int order = 1; order < kTerms; ++order) {
    for (int i = kTerms - 1; i >= order; --i)
      terms[i] = (terms[i] - terms[i - 1]) / (points[i] - points[i - order]);
  }
  for (int point = kTerms - 2; point >= 0; --point) {
    for (int i = point; i < kTerms - 1; ++i) terms[i] -= points[point] * terms[i + 1];
  }
  return terms;
}

GeluTable make_table(bool tanh_form) {
  GeluTable table{};
  for (int piece = 0; piece + 1 < GeluTable::kPieces; ++piece) {
    const auto terms = fit(piece * double{GeluTable::kWidth}, tanh_form);
    for (int i = 0; i < kTerms; ++i) table.terms[i][piece] = static_cast<float>(terms[i]);
  }
  return table;
}

}  // namespace

const GeluTable& gelu_table(bool tanh_form) {
  static const std::array kTables{make_table(false), make_table(true)};
  return kTables[tanh_form ? 1 : 0];
}

}  // namespace kg::simd
