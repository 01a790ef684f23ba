#include "base/statistics.h"

#include <unsupported/Eigen/SpecialFunctions>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kg {
namespace {

double upper_tail(double t, double freedom) {
  const double tail = Eigen::numext::betainc(freedom / 2, 0.5, freedom / (freedom + t * t)) / 2;
  return t > 0 ? tail : 1 - tail;
}

}  // namespace

double Estimate::chance_above(double level) const {
  if (error == 0) return value > level ? 0 : value < level ? 1 : 0.5;
  return upper_tail((value - level) / error, freedom);
}

double Estimate::margin(double chance) const {
  double low = 1e-3;
  double high = 1e9;
  for (int step = 0; step < 24; ++step) {
    const double t = std::sqrt(low * high);
    (upper_tail(t, freedom) > chance ? low : high) = t;
  }
  return high * error;
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.size() % 2 == 1 ? *middle
                                : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

Estimate trimmed_mean(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const auto cut = static_cast<std::ptrdiff_t>(share * count);
  const double kept = count - 2 * static_cast<double>(cut);
  const double mean = std::accumulate(values.begin() + cut, values.end() - cut, 0.0) / kept;
  std::fill_n(values.begin(), cut, values[cut]);
  std::fill_n(values.rbegin(), cut, values.rbegin()[cut]);
  const double centre = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return {mean, std::sqrt(squares / (kept * (kept - 1))), kept - 1};
}

Estimate difference(const Estimate& a, const Estimate& b) {
  const double of_a = a.error * a.error;
  const double of_b = b.error * b.error;
  const double sum = of_a + of_b;
  return {a.value - b.value, std::sqrt(sum),
          sum == 0 ? 1 : sum * sum / (of_a * of_a / a.freedom + of_b * of_b / b.freedom)};
}

double rounded(double value, int digits) {
  if (value == 0) return 0;
  const double scale = std::pow(10.0, digits - 1 - std::floor(std::log10(value)));
  return scale >= 1 ? std::round(value * scale) / scale : std::round(value);
}

}  // namespace kg
