#include "kernels/ops/custom/limit.h"

#include <fmt/format.h>

#include <cfenv>
#include <map>
#include <stdexcept>

#include "kernels/ops/custom/probes.h"
#include "kernels/probes/names.h"

namespace kg {
namespace {

// Their mean square gives each output's sensitivity to within about a fifth.
constexpr int kPerturbations = 12;
// Half of fp64's digits, which balances the error of a difference quotient against its rounding.
constexpr double kNudge = 0x1p-26;
// Moving this many elements of an input, one at a time, shows how many outputs one reaches.
constexpr Index kSitesPerInput = 4;
constexpr double kSiteNudge = 0x1p-10;
// It becomes kUnspecified.
constexpr double kAnySigma = HUGE_VAL;
// In place of a NaN or an infinity, to find the outputs that depend on it.
constexpr double kStandIn = 3;

class RoundingDirection {
 public:
  explicit RoundingDirection(int direction) { std::fesetround(direction); }
  RoundingDirection(const RoundingDirection&) = delete;
  RoundingDirection& operator=(const RoundingDirection&) = delete;
  ~RoundingDirection() { std::fesetround(before_); }

 private:
  int before_ = std::fegetround();
};

// The sum of two numbers of one size is inexact if their last bits differ. Over the trials, those
// of any two elements that are less than 64 apart do.
void set_last_bits(std::vector<double>& values, int trial) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isnormal(values[i])) continue;
    const std::uint64_t bit = ((i >> static_cast<unsigned>(trial / 2)) + trial) % 2;
    values[i] = std::bit_cast<double>(std::bit_cast<std::uint64_t>(values[i]) / 2 * 2 + bit);
  }
}

// What `gap`, from inner_rounding, adds to a sigma. Directed errors add up in full over a sum and
// over the few steps of any formula, and the rest of the limit has allowed for those.
double inner_sigma(double gap, double terms, double magnitude, const Arithmetic& arithmetic) {
  constexpr double kStepsOfAFormula = 3;
  const double excess = gap - 2 * (terms + kStepsOfAFormula) * magnitude;
  return std::max(excess, 0.0) * unit_roundoff(arithmetic.accumulator) / 2;
}

Index count_changed(std::span<const double> before, std::span<const double> after) {
  Index changed = 0;
  for (std::size_t i = 0; i < before.size(); ++i)
    changed += std::abs(after[i] - before[i]) > 0 ? 1 : 0;
  return changed;
}

// How often the commonest index occurs; at least 1.
double most_repeats(const std::vector<double>& indices) {
  std::map<double, double> counts;
  double most = 1;
  for (const double index : indices) most = std::max(most, ++counts[index]);
  return most;
}

Reals reals_of(const Inputs& inputs) {
  Reals reals;
  for (const Tensor& tensor : inputs.tensors) reals.push_back(tensor.view().values());
  return reals;
}

// The neighbour of an element, for finding the outputs that it reaches.
double moved_element(const Operand& operand, double value) {
  if (holds_indices(operand)) return std::fmod(value + 1, static_cast<double>(operand.index_end));
  if (!is_integer(operand.format)) return value * (1 - kSiteNudge);
  return value > 0 ? value - 1 : value + 1;
}

}  // namespace

CustomLimit::CustomLimit(const OpDefinition& op, const Sizes& sizes, const Signature& operands)
    : op_(op), sizes_(sizes), operands_(operands) {
  Index first = 0;
  for (const Operand& output : operands.outputs()) {
    outputs_.push_back({first, output.size()});
    first += output.size();
  }
}

std::vector<Expectation> CustomLimit::expectations(const Probe& probe, const Inputs& inputs,
                                                   const Numerics& numerics) const {
  const Arithmetic arithmetic = arithmetic_for(probe, numerics);
  const bool has_special_values = probe.name == kNonFiniteProbe;
  const Reals reals =
      has_special_values ? with_special_values_as(inputs, kStandIn) : reals_of(inputs);
  std::vector<double> values = result_of(reals);
  std::vector<double> sigmas =
      op_.exact ? std::vector<double>(values.size()) : sigmas_of(probe, reals, values, arithmetic);
  // On harsh data it may be the reference's own formula that has overflowed.
  const bool frees_non_finite =
      arithmetic.non_finite_unspecified || (is_harsh(probe) && !op_.exact);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) sigmas[i] = frees_non_finite ? kAnySigma : 0;
  }
  if (has_special_values) judge_special_values(inputs, arithmetic, values, sigmas);

  const std::vector<Operand> outputs = operands_.outputs();
  std::vector<Expectation> expected(outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    for (const double value : outputs_[i].of(values))
      expected[i].values.push_back(op_.exact ? round_to(outputs[i].format, value) : value);
    for (const double sigma : outputs_[i].of(sigmas))
      expected[i].sigmas.push_back(static_cast<float>(sigma));
    if (op_.exact && std::ranges::count(expected[i].sigmas, kUnspecified) == 0)
      expected[i].sigmas.clear();
  }
  return expected;
}

// The typical output stands in for intermediate values, which can cancel to a result far smaller
// than their error.
std::vector<double> CustomLimit::sigmas_of(const Probe& probe, const Reals& reals,
                                           const std::vector<double>& values,
                                           const Arithmetic& arithmetic) const {
  const std::vector<double> squares = squared_sensitivity(reals, values);
  const std::vector<double> terms = terms_of(reals);
  const std::vector<double> gaps = inner_rounding(reals);
  std::vector<double> sigmas;
  sigmas.reserve(values.size());
  for (std::size_t which = 0; which < outputs_.size(); ++which) {
    const Stretch& output = outputs_[which];
    const double relative = sum_sigma(terms[which], arithmetic) + narrowing_roundoff(arithmetic) +
                            function_sigma(arithmetic);
    double typical = 0;
    for (const double r : output.of(values)) typical += std::isfinite(r) ? r * r : 0;
    typical /= static_cast<double>(output.size);
    // With few outputs their mean is no guide, and drawn inputs are of size 1. Where harsh data
    // make every output small, the steps on the way are still of that size.
    if (!probe.worst_case) typical += is_harsh(probe) ? 1 : 1 / static_cast<double>(output.size);
    for (Index i = output.first; i < output.first + output.size; ++i) {
      const double magnitude = std::sqrt(values[i] * values[i] + squares[i] + typical);
      sigmas.push_back(relative * magnitude +
                       inner_sigma(gaps[i], terms[which], magnitude, arithmetic));
    }
  }
  if (op_.limit == nullptr) return sigmas;
  op_.limit(sizes_, reals, values, arithmetic, sigmas);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_a_sigma = sigmas[i] >= 0;
    if (std::isfinite(values[i]) && !is_a_sigma)
      throw std::logic_error(fmt::format("the .limit of {} gives the sigma {} for the output {}",
                                         op_.name, sigmas[i], values[i]));
  }
  return sigmas;
}

// Right formulas differ in where an infinity becomes NaN, and in whether a maximum passes over NaN.
// So a NaN that the reference passes on must arrive, and a finite result that it makes of an
// infinity must be about right. Any other output that depends on one may be anything.
void CustomLimit::judge_special_values(const Inputs& inputs, const Arithmetic& arithmetic,
                                       std::vector<double>& values,
                                       std::vector<double>& sigmas) const {
  const Reals reals = reals_of(inputs);
  const bool has_nan = std::ranges::any_of(reals, [](const std::vector<double>& input) {
    return std::ranges::any_of(input, [](double value) { return std::isnan(value); });
  });
  const std::vector<double> special = result_of(reals);
  const std::vector<double> opposite = result_of(with_special_values_as(inputs, -kStandIn));
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (special[i] == values[i] && opposite[i] == values[i]) continue;
    const bool passes_nan = has_nan && std::isnan(special[i]) && std::isfinite(values[i]);
    const bool absorbs_infinity = !has_nan && std::isfinite(special[i]);
    const bool is_judged = (passes_nan || absorbs_infinity) && !arithmetic.non_finite_unspecified;
    const double about_right = kWidestSumSigma * (1 + std::abs(special[i]));
    sigmas[i] = !is_judged ? kAnySigma : (passes_nan ? 0 : about_right);
    values[i] = special[i];
  }
}

// Those that an input's domain gave it, such as a mask's -Inf, stay.
Reals CustomLimit::with_special_values_as(const Inputs& inputs, double stand_in) const {
  Reals reals = reals_of(inputs);
  for (const std::size_t which : free_inputs(op_, operands_))
    std::ranges::replace_if(
        reals[which], [](double value) { return !std::isfinite(value); }, stand_in);
  return reals;
}

std::vector<double> CustomLimit::result_of(const Reals& reals) const {
  std::vector<double> output(outputs_.back().first + outputs_.back().size);
  op_.reference(sizes_, reals, output);
  return output;
}

Reals CustomLimit::nudged(const Reals& reals, int trial) const {
  Index count = 0;
  for (std::size_t which = 0; which < reals.size(); ++which)
    count += is_integer(operands_.inputs[which].format) ? 0 : std::ssize(reals[which]);
  Index draws = trial * count;
  Reals moved = reals;
  for (std::size_t which = 0; which < reals.size(); ++which) {
    if (is_integer(operands_.inputs[which].format)) continue;
    for (double& value : moved[which]) value *= 1 + kNudge * Random(0).normal(draws++);
  }
  return moved;
}

// For each output, how far the reference's own roundings can move it, in units of the roundoff: the
// gap between rounding every step up and every step down. That shows steps which no input moves,
// such as an angle that comes from a position, and those whose error no input can imitate, such as
// a mean's.
std::vector<double> CustomLimit::inner_rounding(const Reals& reals) const {
  // A larger gap is no rounding error: the reference itself rounds to a whole number or a float.
  constexpr double kWidestGap = 0x1p20;
  std::vector<double> gaps(outputs_.back().first + outputs_.back().size);
  for (int trial = 0; trial < kPerturbations; ++trial) {
    // Nudged, since a step on numbers of few bits is exact in fp64.
    Reals moved = nudged(reals, trial);
    for (std::size_t which = 0; which < moved.size(); ++which) {
      if (!is_integer(operands_.inputs[which].format)) set_last_bits(moved[which], trial);
    }
    const auto result_rounding = [&](int direction) {
      const RoundingDirection rounding(direction);
      return result_of(moved);
    };
    const std::vector<double> up = result_rounding(FE_UPWARD);
    const std::vector<double> down = result_rounding(FE_DOWNWARD);
    double largest = 1;
    for (const double value : up)
      largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    for (std::size_t i = 0; i < gaps.size(); ++i) {
      const double gap = std::abs(up[i] - down[i]) / unit_roundoff(f64);
      if (gap < kWidestGap * largest) gaps[i] = std::max(gaps[i], gap);
    }
  }
  return gaps;
}

// For each output, an estimate of the sum over inputs x of (x df/dx)^2.
std::vector<double> CustomLimit::squared_sensitivity(const Reals& reals,
                                                     const std::vector<double>& values) const {
  std::vector<double> squares(values.size());
  for (int trial = 0; trial < kPerturbations; ++trial) {
    const std::vector<double> other = result_of(nudged(reals, trial));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double slope = (other[i] - values[i]) / kNudge;
      squares[i] += std::isfinite(slope) ? slope * slope / kPerturbations : 0;
    }
  }
  return squares;
}

// For each output, the most of its elements that one element of that input moves, of a few tried.
std::vector<Index> CustomLimit::reaches_of(Reals& reals, std::size_t which,
                                           const std::vector<double>& values) const {
  const Operand& operand = operands_.inputs[which];
  std::vector<double>& input = reals[which];
  std::vector<Index> reaches(outputs_.size(), 1);
  for (Index site = 0; site < std::min(kSitesPerInput, std::ssize(input)); ++site) {
    double& element =
        input[Random(1).between(site, 0, std::min(std::ssize(input), kLargestSize) - 1)];
    const double kept = element;
    element = moved_element(operand, kept);
    const std::vector<double> other = result_of(reals);
    element = kept;
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      reaches[i] =
          std::max(reaches[i], count_changed(outputs_[i].of(values), outputs_[i].of(other)));
  }
  return reaches;
}

std::vector<double> CustomLimit::terms_of(Reals reals) const {
  const std::vector<double> values = result_of(reals);
  std::vector<double> terms(outputs_.size());
  for (std::size_t which = 0; which < reals.size(); ++which) {
    const Operand& operand = operands_.inputs[which];
    const std::vector<Index> reaches = reaches_of(reals, which, values);
    const double repeats = holds_indices(operand) ? most_repeats(reals[which]) : 0;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const auto size = static_cast<double>(outputs_[i].size);
      const double uses = static_cast<double>(reaches[i]) * static_cast<double>(operand.size());
      if (!holds_indices(operand)) {
        terms[i] += uses;
        continue;
      }
      // An index that repeats gives equal terms, which round alike: c of them count as c^2. The
      // reach of an index that has only one value cannot be measured.
      const double in_one_sum =
          operand.index_end == 1 ? repeats : std::clamp(uses / size, 1.0, repeats);
      terms[i] += repeats * in_one_sum * size;
    }
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i)
    terms[i] = std::max(terms[i] / static_cast<double>(outputs_[i].size), 1.0);
  return terms;
}

}  // namespace kg
