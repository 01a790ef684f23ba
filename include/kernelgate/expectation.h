// What a correct kernel gives for one set of inputs.
#pragma once
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <kernelgate/format.h>
#include <kernelgate/random.h>
#include <kernelgate/tensor.h>

#pragma GCC visibility push(default)
namespace kg {

// An output y passes when z = max(0, |y - value| - ulp / 2) / (sigma + 2^-126) is at most this.
inline constexpr double kLimitInSigmas = 5;

// As a sigma: any output passes.
inline constexpr float kUnspecified = std::numeric_limits<float>::infinity();

// Outputs with more elements are checked by samples and checksums.
inline constexpr Index kMostFullyCheckedOutputs = Index{1} << 27;

// Each row may first move by `a * direction`, with `a` fitted and |a| at most the row's bound.
struct RowShift {
  std::vector<double> direction;
  std::vector<double> bounds;
};

// Of one output.
struct Expectation {
  std::vector<double> values;    // Unrounded. NaN and infinities must appear exactly here.
  std::vector<float> sigmas;     // Empty if outputs must equal `values` exactly.
  std::vector<Index> positions;  // Where each value belongs; empty if all are present, in order.
  std::optional<std::uint64_t> checksum;  // The sum of checksum_term over a sampled output.
  Index outputs_per_sample = 1;           // Outputs whose errors are correlated, such as a row.
  std::optional<RowShift> shift;
  // Where several outputs are right, as among ties, the op judges for itself. If set, it replaces
  // the comparison with `values`, and returns what is wrong with the output, or nothing.
  // `values` then holds any one right answer.
  std::function<std::string(TensorView output)> objection;
};

// For an output that is a whole number. Any one wrong element changes the sum.
inline std::uint64_t checksum_term(Index position, double value) {
  const bool whole =
      value > -0x1p62 && value < 0x1p62 && static_cast<double>(static_cast<Index>(value)) == value;
  const Index number = whole ? static_cast<Index>(value) : (Index{1} << 62) + 1;
  return (Random(0).bits(position) | 1U) * static_cast<std::uint64_t>(number);
}

}  // namespace kg
#pragma GCC visibility pop
