#include <kernelgate/ops/add_rms_norm.h>

#include <kernelgate/sweep.h>

#include "kernels/core/in_place.h"
#include "kernels/core/real_problem.h"
#include "kernels/rows/limit.h"
#include "kernels/rows/probes.h"

namespace kg {
namespace {

enum AddRmsNormInput : std::uint8_t { kX, kResidual, kScale };

// It takes its descriptors, probes and edges from the plain norm of the same shape.
class AddRmsNormProblem final : public Problem {
 public:
  AddRmsNormProblem(std::unique_ptr<Problem> norm, bool is_in_place)
      : norm_(std::move(norm)),
        shape_{*static_cast<const RowShape*>(norm_->shape()), is_in_place} {}

  std::string text() const override {
    return norm_->text() + (shape_.is_in_place ? kInPlaceAttribute : "");
  }
  const void* shape() const override { return &shape_; }
  Features features() const override { return in_place.when(shape_.is_in_place); }
  double operations() const override { return norm_->operations() + elements(); }
  double scratch_elements() const override { return norm_->scratch_elements() + 4 * elements(); }

  Signature signature(const Numerics& numerics) const override {
    const std::vector dims{shape_.rows, shape_.columns};
    Signature signature{{{"x", numerics.input, dims},
                         {"residual", numerics.input, dims},
                         {"gamma", numerics.weights, {shape_.columns}, Operand::Role::constant}},
                        {"y", numerics.output, dims},
                        {{"sum", numerics.output, dims}}};
    if (shape_.is_in_place) {
      signature.output.aliases = "x";
      signature.more_outputs.front().aliases = "residual";
    }
    return with_operand_types(signature, numerics);
  }

  std::vector<Probe> probes(const Numerics& numerics) const override {
    return norm_->probes(numerics);
  }

  Inputs draw(const Probe& probe, int round, const Numerics& numerics,
              const Random& random) const override {
    Numerics of_residual = numerics;
    of_residual.input = signature(numerics).inputs[kResidual].format;
    std::erase_if(of_residual.operand_types,
                  [](const OperandType& type) { return type.operand == "x"; });
    Inputs first = norm_->draw(probe, round, numerics, random);
    Inputs second = norm_->draw(probe, round + 1, of_residual, random.fork("residual"));
    Inputs inputs;
    inputs.tensors.push_back(std::move(first.tensors[kRowInput]));
    inputs.tensors.push_back(std::move(second.tensors[kRowInput]));
    inputs.tensors.push_back(std::move(first.tensors[kGamma]));
    return inputs;
  }

  Expectation reference(const Probe& probe, const Inputs& inputs,
                        const Numerics& numerics) const override {
    return std::move(references(probe, inputs, numerics).front());
  }

  std::vector<Expectation> references(const Probe& probe, const Inputs& inputs,
                                      const Numerics& numerics) const override {
    const Arithmetic arithmetic = arithmetic_for(probe, numerics);
    const std::vector<double> x = inputs.tensors[kX].view().values();
    const std::vector<double> residual = inputs.tensors[kResidual].view().values();
    std::vector<Expectation> expected(2);
    Expectation& y = expected[0];
    Expectation& sum = expected[1];
    const double of_one_addition = unit_roundoff(arithmetic.accumulator) / 2;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double value = x[i] + residual[i];
      add_output(value, of_one_addition * std::abs(value), std::isfinite(value), arithmetic, sum);
    }
    const NormParameters norm{false, shape_.epsilon, inputs.tensors[kScale].view().values(), {}};
    y.outputs_per_sample = shape_.columns;
    for (Index row = 0; row < shape_.rows; ++row)
      expect_norm(std::span(sum.values).subspan(row * shape_.columns, shape_.columns), norm,
                  arithmetic, y);
    return expected;
  }

  std::vector<std::string> simpler() const override {
    std::vector<std::string> texts = norm_->simpler();
    if (!shape_.is_in_place) return texts;
    for (std::string& text : texts) text += kInPlaceAttribute;
    texts.insert(texts.begin(), norm_->text());
    return texts;
  }

  // It has no sampled reference.
  std::vector<NamedSize> sizes() const override {
    return {{"rows", shape_.rows, kLongAxis}, {"columns", shape_.columns, kLongerAxis}};
  }
  std::string resized(std::span<const Index> values) const override {
    return norm_->resized(values) + (shape_.is_in_place ? kInPlaceAttribute : "");
  }

 private:
  double elements() const { return static_cast<double>(shape_.rows * shape_.columns); }

  std::unique_ptr<Problem> norm_;
  AddRmsNormShape shape_;
};

std::unique_ptr<Problem> parse(Descriptor& descriptor, Index batch) {
  auto norm = RmsNorm::op().parse(descriptor, batch);
  return std::make_unique<AddRmsNormProblem>(std::move(norm), descriptor.take_flag("inplace"));
}

// Each both ways, since a kernel may work in only one.
std::vector<std::string> edges(std::uint64_t seed) {
  std::vector<std::string> texts;
  for (const std::string& text : RmsNorm::op().edges(seed)) {
    texts.push_back(text);
    texts.push_back(text + kInPlaceAttribute);
  }
  return texts;
}

std::vector<Edge> further_edges(std::uint64_t seed) {
  return long_axes(AddRmsNorm::op(), {"1x2", "1x2,inplace"}, seed);
}

}  // namespace

const Op& AddRmsNorm::op() {
  static constexpr Op kOp{"add_rms_norm", parse, edges, 1, {}, further_edges};
  return kOp;
}

}  // namespace kg
