// The attribute `row_pad`, by which any op's operands get strides. The op itself never sees it:
// its data and reference are dense, and the harness spaces out the rows.
#include <fmt/format.h>

#include <kernelgate/error.h>

#include "kernels/core/forwarding_problem.h"
#include "kernels/core/in_place.h"

namespace kg {
namespace {

// Odd, even and a whole cache line of fp32, so that rows start at every alignment.
constexpr std::array kSweptPads{1, 2, 16, 7};
constexpr std::size_t kPaddedEdges = 24;
constexpr Index kLargestPad = Index{1} << 20;

bool takes_padding(const Operand& operand) {
  return operand.role == Operand::Role::activation && operand.dims.size() > 1;
}

// Null if `row_pad` applies.
const char* why_unpadded(const Signature& signature) {
  if (signature.output.row_stride != 0) return "this op has strides of its own";
  const bool has_rows = std::ranges::any_of(signature.inputs, takes_padding) ||
                        std::ranges::any_of(signature.outputs(), takes_padding);
  return has_rows ? nullptr : "no operand has rows";
}

std::string pad_attribute(Index pad) { return fmt::format(",row_pad={}", pad); }

class PaddedProblem final : public ForwardingProblem {
 public:
  PaddedProblem(std::unique_ptr<Problem> dense, Index pad)
      : ForwardingProblem(std::move(dense)), pad_(pad) {}

  std::string text() const override { return ForwardingProblem::text() + pad_attribute(pad_); }
  Features features() const override { return ForwardingProblem::features() | padded_rows; }

  Signature signature(const Numerics& numerics) const override {
    Signature signature = ForwardingProblem::signature(numerics);
    // Each gets more than the one before, so that one stride cannot serve for another.
    Index pad = 0;
    for (Operand& input : signature.inputs) {
      if (!takes_padding(input)) continue;
      pad += pad_;
      input.row_stride = input.dims.back() + pad;
    }
    const auto pad_output = [&](Operand& output) {
      if (!takes_padding(output)) return;
      const auto aliased = std::ranges::find(signature.inputs, output.aliases, &Operand::name);
      pad += pad_;
      output.row_stride =
          aliased != signature.inputs.end() ? aliased->row_stride : output.dims.back() + pad;
    };
    pad_output(signature.output);
    std::ranges::for_each(signature.more_outputs, pad_output);
    return signature;
  }

  std::vector<std::string> simpler() const override {
    std::vector<std::string> texts{ForwardingProblem::text()};
    for (const std::string& text : ForwardingProblem::simpler())
      texts.push_back(text + pad_attribute(pad_));
    return texts;
  }
  std::string resized(std::span<const Index> values) const override {
    return ForwardingProblem::resized(values) + pad_attribute(pad_);
  }

 private:
  Index pad_;
};

}  // namespace

std::unique_ptr<Problem> parse_problem(const Op& op, std::string_view text, Index batch) {
  Descriptor descriptor(text);
  const Index pad = parse_integer(descriptor.take_value("row_pad").value_or("0"), "row_pad", 0);
  auto problem = op.parse(descriptor, batch);
  // An op with its own way of working in place has taken the attribute.
  if (descriptor.take_flag("inplace")) problem = working_in_place(std::move(problem));
  descriptor.refuse_unused_attributes();
  if (pad == 0) return problem;
  if (pad > kLargestPad) throw InputError(fmt::format("row_pad is at most {}", kLargestPad));
  const Signature signature = problem->signature({});
  if (const char* reason = why_unpadded(signature))
    throw InputError(fmt::format("row_pad does not apply: {}", reason));
  auto padded = std::make_unique<PaddedProblem>(std::move(problem), pad);
  const Signature strided = padded->signature({});
  for (const auto& operands : {strided.inputs, strided.outputs()}) {
    for (const Operand& operand : operands) {
      // Refuses a size that would overflow.
      if (takes_padding(operand))
        product(std::array{operand.size() / operand.dims.back(), operand.row_stride});
    }
  }
  return padded;
}

std::vector<std::string> edge_sweep(const Op& op, std::uint64_t seed) {
  std::vector<std::string> texts = op.edges(seed);
  const std::size_t dense = texts.size();
  const std::size_t count = std::min(dense, kPaddedEdges);
  for (std::size_t i = 0; i < count; ++i) {
    const std::string text = texts[i * dense / count];
    if (why_unpadded(parse_problem(op, text)->signature({})) != nullptr) continue;
    texts.push_back(with_attribute(text, pad_attribute(kSweptPads.at(i % kSweptPads.size()))));
  }
  return texts;
}

}  // namespace kg
