// A tensor of a model, in doubles whatever its type.
#pragma once
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <kernelgate/error.h>
#include <kernelgate/format.h>

#include "accuracy/check/snr.h"

namespace kg::model {

// Valid ONNX that we do not implement.
class Unsupported : public InputError {
 public:
  using InputError::InputError;
};

// With ONNX's numbers. Integers are exact up to 2^53.
enum class Type : std::uint8_t {
  f32 = 1,
  u8 = 2,
  s8 = 3,
  u16 = 4,
  s16 = 5,
  s32 = 6,
  s64 = 7,
  boolean = 9,
  f16 = 10,
  f64 = 11,
  u32 = 12,
  u64 = 13,
  bf16 = 16
};

struct TypeTraits {
  const char* name;
  Index bytes;
  Format format;  // s32 for the integers that kernels lack.
  double lowest, highest;
};

// Throws Unsupported.
Type type_numbered(Index number);
const TypeTraits& traits(Type type);
inline bool is_float(Type type) { return !is_integer(traits(type).format); }
inline bool is_byte(Type type) { return type == Type::u8 || type == Type::s8; }
// As a cast does: floats round, and integers truncate and wrap.
double cast_to(Type type, double value);

// real = scale * (stored - zero)
struct QuantParams {
  Type type = Type::u8;
  std::vector<double> scales = {1};  // One, or one for each index along `axis`.
  int zero = 0;
  Index axis = 0;

  bool operator==(const QuantParams&) const = default;
};

// x / scale + zero as the stored integer: in fp32, ties to even, saturating.
double quantize(double x, double scale, double zero, Type type);

using Dims = std::vector<Index>;

inline constexpr Index kMostValues = Index{1} << 27;
inline constexpr std::size_t kMostRank = 32;

// Throws InputError for a negative size, or past the limits.
Index count_of(std::span<const Index> dims);
std::string dims_text(std::span<const Index> dims);

struct Value {
  Type type = Type::f32;
  Dims dims = {};
  std::vector<double> values = {};
  // On which integers are stored, or on which floats that were dequantized lie.
  std::optional<QuantParams> grid = {};

  Index rank() const { return std::ssize(dims); }
  Index size() const { return std::ssize(values); }
  // Counts a negative axis from the end of `rank() + spare`. Throws InputError.
  Index axis(Index stated, Index spare = 0) const;
  // The elements of the axes from `first` up to `end`.
  Index span(Index first, Index end) const;
  // Infinite bounds, such as a slice's, become very large.
  Dims integers() const;
};

using Shared = std::shared_ptr<const Value>;

// In decibels. Elements that are not finite in `truth` must only be alike.
double snr_db(const std::vector<double>& actual, const std::vector<double>& truth);

}  // namespace kg::model
