#include <fmt/format.h>

#include <kernelgate/custom_op.h>
#include <kernelgate/error.h>

#include "kernels/ops/custom/attributes.h"
#include "kernels/ops/custom/limit.h"
#include "kernels/ops/custom/probes.h"

namespace kg {
namespace {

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

  std::string text() const override { return custom_text(op_, sizes_); }
  const void* shape() const override { return &sizes_; }
  Features features() const override { return {}; }
  double operations() const override {
    return op_.operations ? op_.operations(sizes_) : static_cast<double>(output_elements_);
  }
  double scratch_elements() const override { return 3 * elements_; }

  Signature signature(const Numerics& numerics) const override {
    Signature signature = operands_;
    const auto take = [](Operand& operand, Format format) {
      if (!is_integer(operand.format)) operand.format = format;
    };
    for (Operand& input : signature.inputs) {
      take(input, input.role == Operand::Role::constant ? numerics.weights : numerics.input);
      if (holds_indices(input)) input.format = s32;
    }
    take(signature.output, numerics.output);
    for (Operand& output : signature.more_outputs) take(output, numerics.output);
    return with_operand_types(signature, numerics);
  }

  std::vector<Probe> probes(const Numerics& numerics) const override {
    return custom_probes(op_, signature(numerics));
  }
  Inputs draw(const Probe& probe, int round, const Numerics& numerics,
              const Random& random) const override {
    return draw_custom(op_, {signature(numerics), numerics, probe.name, round, random});
  }

  Expectation reference(const Probe& probe, const Inputs& inputs,
                        const Numerics& numerics) const override {
    return std::move(references(probe, inputs, numerics).front());
  }

  std::vector<Expectation> references(const Probe& probe, const Inputs& inputs,
                                      const Numerics& numerics) const override {
    const Signature operands = signature(numerics);
    return CustomLimit(op_, sizes_, operands).expectations(probe, inputs, numerics);
  }

  std::vector<std::string> simpler() const override {
    std::vector<std::string> texts =
        smaller_shapes(sizes_, [&](const std::vector<Index>& values) { return resized(values); });
    texts.insert(texts.begin(), sizes_text(sizes_));
    return texts;
  }
  std::vector<NamedSize> sizes() const override { return named_sizes(op_, sizes_); }
  std::string resized(std::span<const Index> values) const override {
    Sizes other = sizes_;
    other.assign(values.begin(), values.end());
    return custom_text(op_, other);
  }

 private:
  const OpDefinition& op_;
  Sizes sizes_;
  Signature operands_;
  Index output_elements_ = 0;
  double elements_ = 0;
};

}  // namespace

std::unique_ptr<Problem> parse_custom(const OpDefinition& op, Descriptor& descriptor, Index batch) {
  Sizes sizes = with_defaults(op, parse_sizes(descriptor.body(), "each size"));
  if (sizes.size() != rank_of(op)) throw InputError(fmt::format("a shape reads {}", op.sizes));
  if (batch != 0) sizes.front() = batch;
  product(sizes);  // Refuses sizes that the op's own arithmetic could overflow on.
  for (auto& [name, value] : sizes.attributes) {
    if (const auto given = descriptor.take_value(name)) value = parse_finite(*given, name);
  }
  if (const char* reason = op.rejects != nullptr ? op.rejects(sizes) : nullptr)
    throw InputError(reason);
  return std::make_unique<CustomProblem>(op, std::move(sizes));
}

}  // namespace kg
