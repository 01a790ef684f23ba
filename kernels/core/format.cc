#include <kernelgate/format.h>

#include <Eigen/Core>

#include <cmath>
#include <limits>
#include <stdexcept>

namespace kg {
namespace {

// Calls `visit` with a value of the C++ type that stores `format`.
template <class Visit>
void with_storage(Format format, Visit visit) {
  if (format == f64) return visit(double{});
  if (format == f32) return visit(float{});
  if (format == f16) return visit(Eigen::half{});
  if (format == bf16) return visit(Eigen::bfloat16{});
  if (format == s32) return visit(std::int32_t{});
  if (format == s8) return visit(std::int8_t{});
  if (format == u8) return visit(std::uint8_t{});
  throw std::logic_error(std::string(name_of(format)) + " is not a storage format");
}

// For |value| < 2^51, and several times faster than nearbyint without SSE4.1.
double nearest_integer(double value) {
  constexpr double kDropsFraction = 0x1.8p52;
  return std::copysign((value + kDropsFraction) - kDropsFraction, value);
}

double nearest_within(const FormatTraits& range, double value) {
  return std::isnan(value) ? 0 : nearest_integer(std::clamp(value, range.lowest, range.highest));
}

}  // namespace

double round_to(Format format, double value) {
  const FormatTraits range = traits(format);
  if (is_integer(format)) return nearest_within(range, value);
  if (format == f64 || !std::isfinite(value)) return value;
  const double step = ulp(format, value);
  const double rounded = nearest_integer(value / step) * step;
  if (std::abs(rounded) <= range.highest) return rounded;
  return std::copysign(std::numeric_limits<double>::infinity(), value);
}

void decode(Format format, const void* stored, Index count, double* values) {
  with_storage(format, [&]<class T>(T) {
    std::transform(static_cast<const T*>(stored), static_cast<const T*>(stored) + count, values,
                   [](T element) { return static_cast<double>(element); });
  });
}

void encode(Format format, const double* values, Index count, void* stored) {
  with_storage(format, [&]<class T>(T) {
    std::transform(values, values + count, static_cast<T*>(stored), [&](double value) {
      // Eigen narrows through float, which would round twice.
      if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(nearest_within(traits(format_of<T>()), value));
      } else {
        return static_cast<T>(std::is_floating_point_v<T> ? value : round_to(format, value));
      }
    });
  });
}

}  // namespace kg
