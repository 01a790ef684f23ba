// Number formats: their sizes, spacing and rounding. Values cross between formats as doubles,
// which hold every value of every format exactly.
#pragma once
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

#include <kernelgate/names.h>

// Containers cross between this file's users and the library, so both must lay them out alike.
#ifdef _GLIBCXX_DEBUG
#error "kernelgate's headers cannot take _GLIBCXX_DEBUG: use _GLIBCXX_ASSERTIONS in this file"
#endif
#if defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI
#error "kernelgate's headers cannot take _GLIBCXX_USE_CXX11_ABI=0: leave it out for this file"
#endif

#pragma GCC visibility push(default)
namespace kg {

// Every size, count and position.
using Index = std::int64_t;

// Both take a value of 0 or more, and a positive step.
constexpr Index divide_up(Index value, Index step) { return (value + step - 1) / step; }
constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }

// No tensor is stored in tf32, and only those of references in f64. The values after these are
// those of `significand_bits`.
enum class Format : std::uint8_t { f64, f32, tf32, f16, bf16, s32, s8, u8 };
constexpr auto names_of(Format) {
  return std::array{"f64",    "f32",    "tf32",   "f16",    "bf16",   "s32",    "s8",     "u8",
                    "bits3",  "bits4",  "bits5",  "bits6",  "bits7",  "bits8",  "bits9",  "bits10",
                    "bits11", "bits12", "bits13", "bits14", "bits15", "bits16", "bits17", "bits18",
                    "bits19", "bits20", "bits21", "bits22", "bits23"};
}
inline constexpr Format f64 = Format::f64, f32 = Format::f32, tf32 = Format::tf32,
                        f16 = Format::f16, bf16 = Format::bf16, s32 = Format::s32, s8 = Format::s8,
                        u8 = Format::u8;

inline constexpr int kFewestSignificandBits = 3, kMostSignificandBits = 23;

// A format for declarations: fp32's range, and that many bits with the hidden one, from 3 to 23.
// For example, a number that is split into two bf16 parts keeps 16.
constexpr Format significand_bits(int bits) {
  if (bits < kFewestSignificandBits || bits > kMostSignificandBits)
    throw std::invalid_argument("significand_bits takes 3 to 23");
  return static_cast<Format>(static_cast<int>(u8) + 1 + bits - kFewestSignificandBits);
}

// Storage for 16-bit floats, laid out like CUDA's __half and __nv_bfloat16.
struct Half {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};

// Such as kg::Blocks.
template <class T>
concept BlockType = requires { T::kBlockFormat; };

// The format of a tensor whose elements have this type. Blocks decode to fp32.
template <class T>
constexpr Format format_of() {
  if constexpr (std::is_same_v<T, float> || BlockType<T>) {
    return f32;
  } else if constexpr (std::is_same_v<T, Half>) {
    return f16;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return bf16;
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    return s32;
  } else if constexpr (std::is_same_v<T, std::int8_t>) {
    return s8;
  } else {
    static_assert(std::is_same_v<T, std::uint8_t>,
                  "a tensor holds float, kg::Half, kg::BFloat16, int32_t, int8_t or uint8_t");
    return u8;
  }
}

// Of one element. `lowest` and `highest` are finite.
struct FormatTraits {
  Index bytes;
  int significand_bits;  // With the hidden bit; 0 for integers.
  double smallest_normal;
  double lowest;
  double highest;
};

// In the order of Format.
inline constexpr std::array<FormatTraits, 8> kFormatTraits{{
    {8, 53, 0x1p-1022, -0x1.fffffffffffffp1023, 0x1.fffffffffffffp1023},
    {4, 24, 0x1p-126, -0x1.fffffep127, 0x1.fffffep127},
    {4, 11, 0x1p-126, -0x1.ffcp127, 0x1.ffcp127},
    {2, 11, 0x1p-14, -65504, 65504},
    {2, 8, 0x1p-126, -0x1.fep127, 0x1.fep127},
    {4, 0, 0, -0x1p31, 0x1p31 - 1},
    {1, 0, 0, -128, 127},
    {1, 0, 0, 0, 255},
}};
constexpr FormatTraits traits(Format format) {
  const auto position = static_cast<std::size_t>(format);
  if (position < kFormatTraits.size()) return kFormatTraits[position];
  FormatTraits by_bits = kFormatTraits[static_cast<std::size_t>(f32)];
  by_bits.significand_bits =
      kFewestSignificandBits + static_cast<int>(position - kFormatTraits.size());
  return by_bits;
}

// Whether it holds whole numbers only.
constexpr bool is_integer(Format format) { return traits(format).significand_bits == 0; }

// Whether it is one of the formats that quantized tensors have.
constexpr bool is_8_bit_integer(Format format) { return format == s8 || format == u8; }

// The largest relative error of one rounding to a floating-point format.
constexpr double unit_roundoff(Format format) {
  return 1.0 / static_cast<double>(Index{1} << traits(format).significand_bits);
}

// The largest power of two that does not exceed |value|, or 0 for 0.
constexpr double binade(double value) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & 0x7ff0'0000'0000'0000U);
}

// The distance between neighbouring values of `format` around `value`.
constexpr double ulp(Format format, double value) {
  if (is_integer(format)) return 1;
  return std::max(binade(value), traits(format).smallest_normal) * 2 * unit_roundoff(format);
}

// Nearest, ties to even, in one step. Floats overflow to infinity and integers saturate.
double round_to(Format format, double value);

// Widens `count` stored elements.
void decode(Format format, const void* stored, Index count, double* values);
// Stores `count` values, each rounded as by round_to.
void encode(Format format, const double* values, Index count, void* stored);

// Exact. It is a call into the library, so it suits tests and not inner loops.
template <class T>
double to_double(T stored) {
  double value = 0;
  decode(format_of<T>(), &stored, 1, &value);
  return value;
}

// Rounded as by round_to.
template <class T>
T from_double(double value) {
  T stored{};
  encode(format_of<T>(), &value, 1, &stored);
  return stored;
}

}  // namespace kg
#pragma GCC visibility pop
