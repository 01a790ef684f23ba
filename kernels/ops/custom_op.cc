#include <kernelgate/custom_op.h>

#include <fmt/format.h>

#include <map>

#include <kernelgate/draw.h>
#include <kernelgate/error.h>
#include <kernelgate/sweep.h>

#include "kernels/core/user_inputs.h"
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
// A probe runs the reference some twenty times, so edge shapes stay small.
constexpr double kMostEdgeElements = 1 << 15;

bool holds_indices(const Operand& operand) { return operand.role == Operand::Role::index; }

std::size_t rank_of(const OpDefinition& op) { return (split(op.sizes, ' ').size() + 1) / 2; }

// Where one output lies among all that a reference writes.
struct Stretch {
  Index first, size;
  std::span<const double> of(const std::vector<double>& all) const {
    return std::span(all).subspan(first, size);
  }
};

// The limit of a dot product, with what it needs measured on the reference. The typical output
// stands in for intermediate values, which can cancel to a result far smaller than their error.
Expectation limit_of(std::span<const double> values, std::span<const double> squares, double terms,
                     const Probe& probe, const Numerics& numerics) {
  const Arithmetic arithmetic = arithmetic_for(probe, numerics);
  const double relative = unit_roundoff(arithmetic.accumulator) * error_growth(terms, arithmetic) +
                          narrowing_roundoff(arithmetic) + function_sigma(arithmetic);
  double typical = 0;
  for (const double r : values) typical += std::isfinite(r) ? r * r : 0;
  typical /= static_cast<double>(values.size());
  // With few outputs their mean is no guide, and drawn inputs are of size 1.
  if (!probe.worst_case) typical += 1 / static_cast<double>(values.size());
  Expectation expected;
  expected.values.assign(values.begin(), values.end());
  const float of_non_finite = arithmetic.non_finite_unspecified ? kUnspecified : 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double sigma = relative * std::sqrt(values[i] * values[i] + squares[i] + typical);
    expected.sigmas.push_back(std::isfinite(values[i]) ? static_cast<float>(sigma) : of_non_finite);
  }
  return expected;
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

class CustomProblem final : public Problem {
 public:
  CustomProblem(const OpDefinition& op, Sizes sizes)
      : op_(op), sizes_(std::move(sizes)), operands_(op.operands(sizes_)) {
    for (const Operand& input : operands_.inputs) {
      elements_ += static_cast<double>(input.size());
      if (holds_indices(input) && (input.index_end < 1 || input.index_end > kLargestSize))
        throw InputError(
            fmt::format("{} needs an index_end from 1 to {}", input.name, kLargestSize));
    }
    if (operands_.inputs.empty()) throw InputError("the op needs an input");
    for (const Operand& output : operands_.outputs()) {
      if (output.size() == 0) throw InputError("each output of the op needs dimensions");
      output_elements_ += output.size();
    }
    if (output_elements_ > kMostFullyCheckedOutputs) {
      throw InputError(fmt::format("a custom op has at most {} outputs", kMostFullyCheckedOutputs));
    }
    elements_ += static_cast<double>(output_elements_);
  }

  std::string text() const override { return sizes_text(sizes_); }
  const void* shape() const override { return &sizes_; }
  Features features() const override { return {}; }
  double operations() const override {
    return op_.operations ? op_.operations(sizes_) : static_cast<double>(output_elements_);
  }
  double scratch_elements() const override { return 3 * elements_; }
  double elements() const { return elements_; }

  Signature signature(const Numerics& numerics) const override {
    Signature signature = operands_;
    for (Operand& input : signature.inputs) {
      input.format = input.role == Operand::Role::constant ? numerics.weights : numerics.input;
      if (holds_indices(input)) input.format = s32;
    }
    signature.output.format = numerics.output;
    for (Operand& output : signature.more_outputs) output.format = numerics.output;
    return with_operand_types(signature, numerics);
  }

  std::vector<Probe> probes(const Numerics&) const override {
    return {{kNormalProbe, true}, {kPositiveProbe, true}, {kNegativeProbe}};
  }

  Inputs draw(const Probe& probe, int round, const Numerics& numerics,
              const Random& random) const override {
    const Draw draw{signature(numerics), numerics, probe.name, round, random};
    const double sign = probe.name == kPositiveProbe ? 1 : probe.name == kNegativeProbe ? -1 : 0;
    Inputs inputs;
    for (std::size_t which = 0; which < operands_.inputs.size(); ++which) {
      if (holds_indices(operands_.inputs[which])) {
        inputs.tensors.push_back(draw.indices(which));
        continue;
      }
      inputs.tensors.push_back(draw.reals(which, [&](const Random& stream, Index i) {
        const double value = sign == 0 ? stream.normal(i) : std::copysign(stream.normal(i), sign);
        return op_.domain ? op_.domain(which, value) : value;
      }));
    }
    return inputs;
  }

  Expectation reference(const Probe& probe, const Inputs& inputs,
                        const Numerics& numerics) const override {
    return std::move(references(probe, inputs, numerics).front());
  }

  std::vector<Expectation> references(const Probe& probe, const Inputs& inputs,
                                      const Numerics& numerics) const override {
    Reals reals;
    for (const Tensor& tensor : inputs.tensors) reals.push_back(tensor.view().values());
    const std::vector<double> values = result_of(reals);
    const std::vector<double> squares = squared_sensitivity(reals, values);
    std::vector<Stretch> stretches;
    Index first = 0;
    for (const Operand& output : operands_.outputs()) {
      stretches.push_back({first, output.size()});
      first += output.size();
    }
    const std::vector<double> terms = terms_of(reals, values, stretches);
    std::vector<Expectation> expected;
    expected.reserve(stretches.size());
    for (std::size_t i = 0; i < stretches.size(); ++i)
      expected.push_back(
          limit_of(stretches[i].of(values), stretches[i].of(squares), terms[i], probe, numerics));
    return expected;
  }

  std::vector<std::string> simpler() const override { return smaller_shapes(sizes_, sizes_text); }

 private:
  std::vector<double> result_of(const Reals& reals) const {
    std::vector<double> output(output_elements_);
    op_.reference(sizes_, reals, output);
    return output;
  }

  // For each output, an estimate of the sum over inputs x of (x df/dx)^2.
  std::vector<double> squared_sensitivity(const Reals& reals,
                                          const std::vector<double>& values) const {
    std::vector<double> squares(values.size());
    Reals moved = reals;
    const Random random(0);
    Index draws = 0;
    for (int trial = 0; trial < kPerturbations; ++trial) {
      for (std::size_t which = 0; which < reals.size(); ++which) {
        if (holds_indices(operands_.inputs[which])) continue;
        std::ranges::transform(reals[which], moved[which].begin(), [&](double value) {
          return value * (1 + kNudge * random.normal(draws++));
        });
      }
      const std::vector<double> other = result_of(moved);
      for (std::size_t i = 0; i < values.size(); ++i) {
        const double slope = (other[i] - values[i]) / kNudge;
        squares[i] += std::isfinite(slope) ? slope * slope / kPerturbations : 0;
      }
    }
    return squares;
  }

  // For each output, the most of its elements that one element of that input moves, of a few tried.
  std::vector<Index> reaches_of(Reals& reals, std::size_t which, const std::vector<double>& values,
                                const std::vector<Stretch>& outputs) const {
    const Operand& operand = operands_.inputs[which];
    std::vector<double>& input = reals[which];
    std::vector<Index> reaches(outputs.size(), 1);
    for (Index site = 0; site < std::min(kSitesPerInput, std::ssize(input)); ++site) {
      double& element =
          input[Random(1).between(site, 0, std::min(std::ssize(input), kLargestSize) - 1)];
      const double kept = element;
      element = holds_indices(operand) ? std::fmod(kept + 1, static_cast<double>(operand.index_end))
                                       : kept * (1 - kSiteNudge);
      const std::vector<double> other = result_of(reals);
      element = kept;
      for (std::size_t i = 0; i < outputs.size(); ++i)
        reaches[i] =
            std::max(reaches[i], count_changed(outputs[i].of(values), outputs[i].of(other)));
    }
    return reaches;
  }

  // For each output, how many inputs an element depends on, from how many a few inputs reach.
  std::vector<double> terms_of(Reals& reals, const std::vector<double>& values,
                               const std::vector<Stretch>& outputs) const {
    std::vector<double> terms(outputs.size());
    for (std::size_t which = 0; which < reals.size(); ++which) {
      const Operand& operand = operands_.inputs[which];
      const std::vector<Index> reaches = reaches_of(reals, which, values, outputs);
      const double repeats = holds_indices(operand) ? most_repeats(reals[which]) : 0;
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        const auto size = static_cast<double>(outputs[i].size);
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
    for (std::size_t i = 0; i < outputs.size(); ++i)
      terms[i] = std::max(terms[i] / static_cast<double>(outputs[i].size), 1.0);
    return terms;
  }

  const OpDefinition& op_;
  Sizes sizes_;
  Signature operands_;
  Index output_elements_ = 0;
  double elements_ = 0;
};

}  // namespace

std::unique_ptr<Problem> parse_custom(const OpDefinition& op, Descriptor& descriptor, Index batch) {
  Sizes sizes = parse_sizes(descriptor.body(), "each size");
  if (sizes.size() != rank_of(op)) throw InputError(fmt::format("a shape reads {}", op.sizes));
  if (batch != 0) sizes.front() = batch;
  product(sizes);  // Refuses sizes that the op's own arithmetic could overflow on.
  return std::make_unique<CustomProblem>(op, std::move(sizes));
}

std::vector<std::string> custom_edges(const OpDefinition& op, std::uint64_t seed) {
  const std::size_t rank = rank_of(op);
  std::vector<Sizes> shapes =
      pairwise(std::vector(rank, varied({1, 2, 3, 8, 9, 17, 32}, seed)), seed);
  Levels lengths = varied(around_powers_of_two(64, 2048), seed);
  for (Index length = 1; length <= 40; ++length) lengths.push_back(length);
  for (std::size_t i = 0; i < rank; ++i) {
    for (const Index length : lengths) {
      Sizes& sizes = shapes.emplace_back();
      for (std::size_t j = 0; j < rank; ++j)
        sizes.push_back(j == i ? length
                               : Random(seed).fork(length).between(static_cast<Index>(j), 2, 3));
    }
  }
  std::vector<std::string> texts;
  for (const Sizes& sizes : shapes) {
    if (CustomProblem(op, sizes).elements() <= kMostEdgeElements)
      texts.push_back(sizes_text(sizes));
  }
  return texts;
}

}  // namespace kg
