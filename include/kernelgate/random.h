// Random values addressed by position. The mapping from bits to numbers is our own and uses only
// exactly rounded operations, because the standard distributions differ between platforms.
#pragma once
#include <cstdint>
#include <numbers>
#include <string_view>

#include <kernelgate/format.h>
#include <kernelgate/hash.h>

#pragma GCC visibility push(default)
namespace kg {

// A stream of values. The same seed and position always give the same one, so it has no state.
class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(seed) {}

  // An independent stream.
  Random fork(std::string_view label) const { return Random(hash(label, seed_)); }
  Random fork(Index label) const { return Random(bits(~label)); }

  // SplitMix64's output function on a counter.
  std::uint64_t bits(Index i) const {
    std::uint64_t x = seed_ + static_cast<std::uint64_t>(i) * 0x9e37'79b9'7f4a'7c15U;
    x = (x ^ (x >> 30U)) * 0xbf58'476d'1ce4'e5b9U;
    x = (x ^ (x >> 27U)) * 0x94d0'49bb'1331'11ebU;
    return x ^ (x >> 31U);
  }

  // In [0, 1).
  double uniform(Index i) const {
    return static_cast<double>(static_cast<Index>(bits(i) >> 11U)) * 0x1p-53;
  }

  // In [lowest, highest], a range of at most 2^31 values.
  Index between(Index i, Index lowest, Index highest) const {
    return lowest + ((static_cast<Index>(bits(i) >> 32U) * (highest - lowest + 1)) >> 32);
  }

  // 1 or -1.
  double sign(Index i) const { return static_cast<double>(2 * between(i, 0, 1) - 1); }

  // A bell curve of unit variance (four uniforms summed), never zero, with a full significand.
  double normal(Index i) const {
    const std::uint64_t x = bits(i);
    const auto sum = static_cast<Index>((x & 0xffffU) + ((x >> 16U) & 0xffffU) +
                                        ((x >> 32U) & 0xffffU) + (x >> 48U));
    return static_cast<double>(2 * (sum - 131070) + 1) * (std::numbers::sqrt3 / 131072);
  }

 private:
  std::uint64_t seed_;
};

}  // namespace kg
#pragma GCC visibility pop
