#include "kernels/custom_op.h"

#include <fmt/format.h>

#include "kernels/draw.h"
#include "kernels/error.h"
#include "kernels/given.h"
#include "kernels/sweep.h"

namespace kg {
namespace {

constexpr int kPerturbations = 12;
constexpr double kNudge = 0x1p-26;
constexpr Index kSitesPerInput = 4;
constexpr double kMostEdgeElements = 1 << 15;

std::size_t rank_of(const OpDefinition& op) { return (split(op.sizes, ' ').size() + 1) / 2; }

class CustomProblem final : public Problem {
 public:
  CustomProblem(const OpDefinition& op, Sizes sizes)
      : op_(op), sizes_(std::move(sizes)), operands_(op.operands(sizes_)) {
    for (const Operand& operand : operands_.inputs)
      elements_ += static_cast<double>(operand.size());
    if (operands_.inputs.empty() || operands_.output.size() == 0) {
      throw InputError("the op needs an input, and an output with dimensions");
    }
    if (operands_.output.size() > kMostFullyCheckedOutputs) {
      throw InputError(fmt::format("a custom op has at most {} outputs", kMostFullyCheckedOutputs));
    }
    elements_ += static_cast<double>(operands_.output.size());
  }

  std::string text() const override { return sizes_text(sizes_); }
  const void* shape() const override { return &sizes_; }
  Features features() const override { return {}; }
  double operations() const override {
    return op_.operations ? op_.operations(sizes_) : static_cast<double>(operands_.output.size());
  }
  double scratch_elements() const override { return 3 * elements_; }
  double elements() const { return elements_; }

  Signature signature(const Numerics& numerics) const override {
    Signature signature = operands_;
    for (Operand& operand : signature.inputs)
      operand.format = operand.role == Operand::Role::constant ? numerics.weights : numerics.input;
    signature.output.format = numerics.output;
    return signature;
  }

  std::vector<Probe> probes(const Numerics&) const override {
    return {{"normal", true}, {"positive", true}, {"negative"}};
  }

  Inputs draw(const Probe& probe, int round, const Numerics& numerics,
              const Random& random) const override {
    const Draw draw{signature(numerics), numerics, probe.name, round, random};
    const double sign = probe.name == "positive" ? 1 : probe.name == "negative" ? -1 : 0;
    Inputs inputs;
    for (std::size_t which = 0; which < operands_.inputs.size(); ++which) {
      inputs.tensors.push_back(draw.reals(which, [&](const Random& stream, Index i) {
        const double value = sign == 0 ? stream.normal(i) : std::copysign(stream.normal(i), sign);
        return op_.domain ? op_.domain(which, value) : value;
      }));
    }
    return inputs;
  }

  // The limit of a dot product, with what it needs measured on the reference. The typical output
  // stands in for intermediate values, which can cancel to a result far smaller than their error.
  Expectation reference(const Probe& probe, const Inputs& inputs,
                        const Numerics& numerics) const override {
    Reals reals;
    for (const Tensor& tensor : inputs.tensors) reals.push_back(tensor.view().values());
    Expectation expected;
    const std::vector<double>& values = expected.values = result_of(reals);
    const std::vector<double> squares = squared_sensitivity(reals, values);
    const Arithmetic arithmetic = arithmetic_for(probe, numerics);
    const double growth = error_growth(terms(reals, values), arithmetic);
    const double relative = unit_roundoff(arithmetic.accumulator) * growth +
                            narrowing_roundoff(arithmetic) + arithmetic.function_error / 2;
    double typical = 0;
    for (const double r : values) typical += std::isfinite(r) ? r * r : 0;
    typical /= static_cast<double>(values.size());
    // With few outputs their mean is no guide, and the inputs are of size 1.
    if (probe.name != kGivenProbe) typical += 1 / static_cast<double>(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double sigma = relative * std::sqrt(values[i] * values[i] + squares[i] + typical);
      expected.sigmas.push_back(std::isfinite(values[i])            ? static_cast<float>(sigma)
                                : arithmetic.non_finite_unspecified ? kUnspecified
                                                                    : 0);
    }
    return expected;
  }

  std::vector<std::string> simpler() const override { return smaller_shapes(sizes_, sizes_text); }

 private:
  std::vector<double> result_of(const Reals& reals) const {
    std::vector<double> output(operands_.output.size());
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

  // How many inputs an output depends on, from how many outputs a few inputs reach.
  double terms(Reals& reals, const std::vector<double>& values) const {
    double links = 0;
    for (std::vector<double>& input : reals) {
      Index reach = 1;
      for (Index site = 0; site < std::min(kSitesPerInput, std::ssize(input)); ++site) {
        double& element =
            input[Random(1).between(site, 0, std::min(std::ssize(input), kLargestSize) - 1)];
        const double kept = std::exchange(element, element * (1 - 0x1p-10));
        const std::vector<double> other = result_of(reals);
        element = kept;
        Index changed = 0;
        for (std::size_t i = 0; i < values.size(); ++i)
          changed += std::abs(other[i] - values[i]) > 0 ? 1 : 0;
        reach = std::max(reach, changed);
      }
      links += static_cast<double>(reach) * static_cast<double>(input.size());
    }
    return std::max(links / static_cast<double>(values.size()), 1.0);
  }

  const OpDefinition& op_;
  Sizes sizes_;
  Signature operands_;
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
