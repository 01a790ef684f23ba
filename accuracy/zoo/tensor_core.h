// How NVIDIA's tensor cores add, after the published models (microsoft/MMA-Sim; Khattak and
// Mikaitis, 2025). A block of exact products and the running sum are aligned to the largest of
// their stored exponents, and each is truncated there. Subnormal operands are not normalised first.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include <kernelgate/format.h>

namespace kg::zoo {

struct TensorCore {
  std::size_t block;  // Products that are added at once.
  int bits;           // Kept below the largest exponent.
};
inline constexpr TensorCore kHopper{16, 25};  // And Blackwell.
inline constexpr TensorCore kAmpere{8, 24};   // And Ada.

// A number, with two to the power of its stored exponent. That of a product is its factors' sum.
struct Stored {
  double value = 0, scale = 0;

  Stored operator*(const Stored& other) const { return {value * other.value, scale * other.scale}; }
};

inline Stored stored_as(Format format, double value) {
  return {value, value == 0 ? 0 : std::max(binade(value), traits(format).smallest_normal)};
}

// `sum` plus one block of products.
inline float add_block(const TensorCore& core, float sum, std::span<const Stored> products) {
  double largest = stored_as(f32, sum).scale;
  double exact = sum;
  for (const Stored& product : products) {
    largest = std::max(largest, product.scale);
    exact += product.value;
  }
  if (!std::isfinite(exact) || largest == 0) return static_cast<float>(exact);

  const double per_step = static_cast<double>(std::int64_t{1} << core.bits) / largest;
  auto steps = static_cast<std::int64_t>(sum * per_step);
  for (const Stored& product : products)
    steps += static_cast<std::int64_t>(product.value * per_step);
  const double total = static_cast<double>(steps) / per_step;
  const auto nearest = static_cast<float>(total);
  const bool was_rounded_up = std::isfinite(nearest) && std::abs(nearest) > std::abs(total);
  return was_rounded_up ? std::nextafter(nearest, 0.0F) : nearest;
}

}  // namespace kg::zoo
