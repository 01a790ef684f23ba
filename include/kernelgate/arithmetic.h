// What a variant declares about how it computes. The defaults are the strict reading; the limit
// follows from these facts, so a variant never states a tolerance.
#pragma once
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include <kernelgate/format.h>

#pragma GCC visibility push(default)
namespace kg {

// How requantization rounds `accumulator * multiplier`, before the output zero point is added.
enum class Rounding : std::uint8_t { nearest, half_even, half_away, half_up };
constexpr auto names_of(Rounding) {
  return std::array{"nearest", "half_even", "half_away", "half_up"};
}

// `nearest` takes ties to even here.
double round_by(Rounding rule, double value);

// Each looser value widens the limit or leaves out a probe, and must be accepted into the baseline.
struct Arithmetic {
  Format accumulator = f32;               // Integer kernels always accumulate exactly.
  bool truncating = false;                // Sums round toward zero, as on tensor cores.
  Format operands = f64;                  // Inputs are narrowed to this before they are multiplied.
  Format intermediates = f64;             // Partial results pass through this format.
  int winograd = 0;                       // The output tile of a Winograd convolution: 2 or 4.
  double function_error = 0;              // Relative error of exp or rsqrt, beyond rounding.
  bool flush_to_zero = false;             // Subnormal inputs and results may become zero.
  bool non_finite_unspecified = false;    // Outputs that depend on NaN or Inf may be anything.
  Rounding rounding = Rounding::nearest;  // `nearest` allows any tie rule and double rounding.
  int weight_bits = 8;                    // Integer weights fit in this many bits.
  bool per_tensor_scale = false;          // Takes one weight scale, never one per channel.
  bool symmetric = false;                 // Inputs and outputs have no zero point to choose.
  bool f32_epilogue = false;              // int32 results pass through fp32.
  bool deterministic = true;              // The same call gives the same bits.
  bool non_finite_spreads = false;        // In a dot product, NaN or Inf may reach any output.

  bool operator==(const Arithmetic&) const = default;
};

// Calls visit(name, member) for every field, so that storing and comparing list them once.
template <class Visit>
void each_declaration(Visit visit) {
  visit("accumulator", &Arithmetic::accumulator);
  visit("truncating", &Arithmetic::truncating);
  visit("operands", &Arithmetic::operands);
  visit("intermediates", &Arithmetic::intermediates);
  visit("winograd", &Arithmetic::winograd);
  visit("function_error", &Arithmetic::function_error);
  visit("flush_to_zero", &Arithmetic::flush_to_zero);
  visit("non_finite_unspecified", &Arithmetic::non_finite_unspecified);
  visit("rounding", &Arithmetic::rounding);
  visit("weight_bits", &Arithmetic::weight_bits);
  visit("per_tensor_scale", &Arithmetic::per_tensor_scale);
  visit("symmetric", &Arithmetic::symmetric);
  visit("f32_epilogue", &Arithmetic::f32_epilogue);
  visit("deterministic", &Arithmetic::deterministic);
  visit("non_finite_spreads", &Arithmetic::non_finite_spreads);
}

// The names of the declarations in which `head` promises less than `base`.
std::vector<std::string> loosened(const Arithmetic& base, const Arithmetic& head);

// How rounding errors grow over a sum of `terms` non-zero terms, in units of the roundoff. Errors
// of rounding to nearest cancel like a random walk; those of truncation add up.
inline double error_growth(double terms, const Arithmetic& arithmetic) {
  return 1 + std::sqrt(terms) + (arithmetic.truncating ? terms : 0);
}

// The relative error that declared operand and intermediate formats add.
double narrowing_roundoff(const Arithmetic& arithmetic);

// What a declared `function_error` adds to a relative sigma. Half of it lets the limit of five
// sigmas hold two and a half such errors, as in a quotient of two approximations.
inline double function_sigma(const Arithmetic& arithmetic) { return arithmetic.function_error / 2; }

// Why no kernel could compute this way, or null.
const char* contradiction(const Arithmetic& arithmetic);

struct BlockFormat;

// An operand whose type is not the one that the variant's template arguments give it.
struct OperandType {
  std::string operand;
  Format format = f32;
  bool operator==(const OperandType&) const = default;
};

// Everything about a variant that its probes and limits depend on.
struct Numerics {
  Format input = f32;
  Format weights = f32;
  Format output = f32;
  Arithmetic arithmetic = {};
  bool weight_zero_point = false;  // Integer weights may have any zero point.
  std::vector<OperandType> operand_types = {};
  const BlockFormat* weight_blocks = nullptr;  // Null if the weights are not in blocks.

  // Whether the input is of integers.
  bool quantized() const { return is_integer(input); }
  // Whether the input or the output is.
  bool has_integers() const { return quantized() || is_integer(output); }
  // The precision mode, named after what sets it apart: the weights' block format, int8, or the
  // narrower of the input's and the weights' formats.
  std::string precision() const;
  // All the formats, as text. It is part of stored digests.
  std::string types() const;
  bool operator==(const Numerics&) const = default;
};

}  // namespace kg
#pragma GCC visibility pop
