#include "models/value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>

namespace kg::model {
namespace {

const std::map<Type, TypeTraits>& all_types() {
  constexpr double kAny = HUGE_VAL;
  static const std::map<Type, TypeTraits> types{{Type::f32, {"float", 4, f32, -kAny, kAny}},
                                                {Type::f64, {"double", 8, f64, -kAny, kAny}},
                                                {Type::f16, {"float16", 2, f16, -kAny, kAny}},
                                                {Type::bf16, {"bfloat16", 2, bf16, -kAny, kAny}},
                                                {Type::boolean, {"bool", 1, s32, 0, 1}},
                                                {Type::u8, {"uint8", 1, u8, 0, 255}},
                                                {Type::s8, {"int8", 1, s8, -128, 127}},
                                                {Type::u16, {"uint16", 2, s32, 0, 65535}},
                                                {Type::s16, {"int16", 2, s32, -32768, 32767}},
                                                {Type::u32, {"uint32", 4, s32, 0, 0x1p32 - 1}},
                                                {Type::s32, {"int32", 4, s32, -0x1p31, 0x1p31 - 1}},
                                                {Type::u64, {"uint64", 8, s32, 0, 0x1p64}},
                                                {Type::s64, {"int64", 8, s32, -0x1p63, 0x1p63}}};
  return types;
}

}  // namespace

Type type_numbered(Index number) {
  for (const auto& [type, unused] : all_types()) {
    if (static_cast<Index>(type) == number) return type;
  }
  throw Unsupported(
      fmt::format("element type {} is not supported: only bool, integers of 8 to 64 bits, and "
                  "floats of 16 to 64",
                  number));
}

const TypeTraits& traits(Type type) { return all_types().at(type); }

double cast_to(Type type, double value) {
  const TypeTraits& of = traits(type);
  if (is_float(type)) return round_to(of.format, value);
  if (type == Type::boolean) return value != 0 ? 1 : 0;
  const double whole = std::isfinite(value) ? std::trunc(value) + 0.0 : 0;
  if (whole >= of.lowest && whole <= of.highest) return whole;
  const double period = std::ldexp(1.0, static_cast<int>(8 * of.bytes));
  return whole - period * std::floor((whole - of.lowest) / period);
}

double quantize(double x, double scale, double zero, Type type) {
  const TypeTraits& of = traits(type);
  const double steps = type == Type::s32 ? x / scale : round_to(f32, x / scale);
  return std::clamp(std::isnan(steps) ? zero : std::nearbyint(steps) + zero, of.lowest, of.highest);
}

Index count_of(std::span<const Index> dims) {
  double count = 1;
  for (const Index size : dims) {
    if (size < 0)
      throw InputError(fmt::format("the shape {} has a negative size", dims_text(dims)));
    count *= static_cast<double>(std::max<Index>(size, 1));
  }
  if (count > static_cast<double>(kMostValues) || dims.size() > kMostRank) {
    throw InputError(
        fmt::format("the shape {:.200} is past the limits of 2^27 elements and {} axes",
                    dims_text(dims), kMostRank));
  }
  return std::ranges::count(dims, 0) > 0 ? 0 : static_cast<Index>(count);
}

std::string dims_text(std::span<const Index> dims) {
  return fmt::format("[{}]", fmt::join(dims, ", "));
}

Index Value::axis(Index stated, Index spare) const {
  const Index axes = rank() + spare;
  if (stated < -axes || stated >= axes)
    throw InputError(fmt::format("the shape {} has no axis {}", dims_text(dims), stated));
  return stated < 0 ? stated + axes : stated;
}

Index Value::span(Index first, Index end) const {
  return count_of(std::span(dims).subspan(first, end - first));
}

Dims Value::integers() const {
  Dims all(values.size());
  std::ranges::transform(values, all.begin(), [](double value) {
    return static_cast<Index>(std::fmin(std::fmax(value, -0x1p53), 0x1p53));
  });
  return all;
}

double snr_db(const std::vector<double>& actual, const std::vector<double>& truth) {
  if (actual.size() != truth.size()) return -kExactDb;
  SignalAndNoise powers;
  for (std::size_t i = 0; i < truth.size(); ++i) powers.add(actual[i], truth[i]);
  return powers.decibels();
}

}  // namespace kg::model
