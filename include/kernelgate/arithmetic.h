// What a variant declares about how it computes. The defaults are the strict reading; the limit
// follows from these facts, so a variant never states a tolerance.
#pragma once
#include <array>
#include <cmath>
#include <limits>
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

// Symmetric integers that a kernel makes of its floating-point input as it runs, each block with a
// scale that its largest magnitude sets. In lower case, as the formats are.
struct quantized {
  int bits = 0;        // 0 if it makes none.
  Index block = 0;     // Neighbouring terms of one sum that share a scale; 0 for all of them.
  Format scale = f32;  // The format in which that is kept.

  bool operator==(const quantized&) const = default;
};

inline constexpr double kNoBound = std::numeric_limits<double>::infinity();
inline constexpr int kLargestWinogradTile = 8;

// Each looser value widens the limit or leaves out a probe, and must be accepted into the baseline.
struct Arithmetic {
  Format accumulator = f32;               // Integer kernels always accumulate exactly.
  bool truncating = false;                // Sums round toward zero, as on tensor cores.
  Format operands = f64;                  // Inputs are narrowed to this before they are multiplied.
  Format intermediates = f64;             // Partial results pass through this format.
  int winograd = 0;                       // The output tile of a Winograd convolution: 2 to 8.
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
  double largest_input = kNoBound;        // The range that it takes: no finite input is larger.
  int strassen = 0;                       // Levels of Strassen's recursion.
  quantized activations = {};             // Of a dot product.
  bool base_2_softmax = false;            // Logits are scaled before their maximum is taken out.
  bool zeros_for_masked_rows = false;     // Softmax of a row of -Inf is zeros, and not NaN.
  // The ratios of an input's scale, or a product's, to the output's scale that it takes.
  double smallest_multiplier = 0, largest_multiplier = kNoBound;
  // The one output quantization that an activation takes, if the scale is not 0.
  double fixed_output_scale = 0;
  int fixed_output_zero = 0;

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
  visit("largest_input", &Arithmetic::largest_input);
  visit("strassen", &Arithmetic::strassen);
  visit("activations", &Arithmetic::activations);
  visit("base_2_softmax", &Arithmetic::base_2_softmax);
  visit("zeros_for_masked_rows", &Arithmetic::zeros_for_masked_rows);
  visit("smallest_multiplier", &Arithmetic::smallest_multiplier);
  visit("largest_multiplier", &Arithmetic::largest_multiplier);
  visit("fixed_output_scale", &Arithmetic::fixed_output_scale);
  visit("fixed_output_zero", &Arithmetic::fixed_output_zero);
}

// The names of the declarations in which `head` promises less than `base`.
std::vector<std::string> loosened(const Arithmetic& base, const Arithmetic& head);

// How rounding errors grow over a sum of `terms` non-zero terms, in units of the roundoff. Errors
// of rounding to nearest cancel like a random walk; those of truncation add up.
inline double error_growth(double terms, const Arithmetic& arithmetic) {
  return 1 + std::sqrt(terms) + (arithmetic.truncating ? terms : 0);
}

// However long a sum is, and however narrow its accumulator, it may be off by a sixteenth at most.
// Past that it has stalled, and is no longer the right result with less precision.
inline constexpr double kWidestSumSigma = 1.0 / 16 / 5;

// The relative sigma of a sum of `terms` non-zero terms.
inline double sum_sigma(double terms, const Arithmetic& arithmetic) {
  return std::min(unit_roundoff(arithmetic.accumulator) * error_growth(terms, arithmetic),
                  kWidestSumSigma);
}

// The most that one rounding to a declared operand or intermediate format loses to underflow.
inline double narrowing_underflow(const Arithmetic& arithmetic) {
  return std::max(ulp(arithmetic.operands, 0), ulp(arithmetic.intermediates, 0)) / 2;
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
