#include <kernelgate/testing/tolerance.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include <kernelgate/descriptor.h>
#include <kernelgate/error.h>

namespace kg {

std::vector<Index> Tolerance::mismatches(const std::vector<double>& actual,
                                         const std::vector<double>& expected, Format format) const {
  double largest = 0;
  for (const double r : expected)
    largest = std::isfinite(r) ? std::max(largest, std::abs(r)) : largest;
  std::vector<Index> wrong;
  for (Index i = 0; i < std::ssize(expected); ++i) {
    const double y = actual.at(i);
    const double r = round_to(format, expected[i]);
    const bool passes = std::isfinite(y) && std::isfinite(r)
                            ? allows(y, r, largest, format)
                            : y == r || (std::isnan(y) && std::isnan(r));
    if (!passes) wrong.push_back(i);
  }
  return wrong;
}

Tolerance relative_to_largest(double rtol) {
  return {fmt::format("{} of the largest output", rtol),
          [rtol](double y, double r, double largest, Format) {
            return std::abs(y - r) <= rtol * largest;
          }};
}

Tolerance tolerance_bits(int bits) {
  return {fmt::format("{} tolerance bits", bits),
          [bits](double y, double r, double, Format format) {
            return std::abs(y - r) <= std::ldexp(ulp(format, r), bits);
          }};
}

Tolerance within_percent(double percent) {
  return {fmt::format("{}%, or one integer step", percent),
          [percent](double y, double r, double, Format format) {
            return std::abs(y - r) <= (is_integer(format) ? 1
                                       : y == 0 || r == 0 ? 1e-6
                                                          : percent / 100 * std::abs(r));
          }};
}

Tolerance exactly() {
  return {"exact equality", [](double y, double r, double, Format) { return y == r; }};
}

Tolerance allclose(double rtol, double atol) {
  return {fmt::format("{} + {} of the value", atol, rtol),
          [rtol, atol](double y, double r, double, Format) {
            return std::abs(y - r) <= atol + rtol * std::abs(r);
          }};
}

Tolerance tolerance_named(std::string_view name, Format format) {
  const std::array rules{relative_to_largest(format == f32 ? 0.005 : 0.1), tolerance_bits(),
                         within_percent(), exactly(), allclose()};
  const auto plain = [](std::string_view text) {
    std::string lower = lower_case(text);
    std::erase(lower, ' ');
    return lower;
  };
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (plain(name) == plain(kToleranceNames.at(i))) return rules.at(i);
  }
  throw InputError(
      fmt::format("unknown tolerance '{}'; there are {}", name, fmt::join(kToleranceNames, ", ")));
}

}  // namespace kg
