// The fixed tolerances of other test suites, for teams that move from them.
#pragma once
#include <functional>
#include <string>
#include <vector>

#include <kernelgate/format.h>

#pragma GCC visibility push(default)
namespace kg {

struct Tolerance {
  std::string name;
  // Sees finite values only. `largest` is the largest magnitude expected.
  std::function<bool(double actual, double expected, double largest, Format format)> allows;

  // The positions that fail. NaN and infinities must be exactly where they are expected.
  std::vector<Index> mismatches(const std::vector<double>& actual,
                                const std::vector<double>& expected, Format format) const;
};

// MNN's.
Tolerance relative_to_largest(double rtol);
// nGraph's: at most 2^bits units in the last place.
Tolerance tolerance_bits(int bits = 2);
// Arm NN's: integers within 1; floats within the percentage, or 1e-6 where either is zero.
Tolerance within_percent(double percent = 1);
// Tengine's.
Tolerance exactly();
Tolerance allclose(double rtol = 1e-3, double atol = 1e-5);

// "MNN", "nGraph", "Arm NN", "Tengine" or "allclose", with its usual settings for outputs of
// `format`. Throws InputError.
Tolerance tolerance_named(std::string_view name, Format format);
inline constexpr std::array kToleranceNames{"MNN", "nGraph", "Arm NN", "Tengine", "allclose"};

}  // namespace kg
#pragma GCC visibility pop
