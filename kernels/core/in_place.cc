#include "kernels/core/in_place.h"

#include <kernelgate/error.h>

#include "kernels/core/forwarding_problem.h"

namespace kg {
namespace {

// Empty if there is none, or the op works in place already.
std::string input_to_overwrite(const Signature& signature) {
  if (std::ranges::any_of(signature.outputs(),
                          [](const Operand& output) { return !output.aliases.empty(); }))
    return "";
  const auto found = std::ranges::find_if(signature.inputs, [&](const Operand& input) {
    return input.role == Operand::Role::activation && input.dims == signature.output.dims;
  });
  return found == signature.inputs.end() ? "" : found->name;
}

class InPlaceProblem final : public ForwardingProblem {
 public:
  using ForwardingProblem::ForwardingProblem;

  std::string text() const override { return ForwardingProblem::text() + kInPlaceAttribute; }
  Features features() const override { return ForwardingProblem::features() | in_place; }
  Signature signature(const Numerics& numerics) const override {
    Signature signature = ForwardingProblem::signature(numerics);
    signature.output.aliases = input_to_overwrite(signature);
    return signature;
  }
  std::vector<std::string> simpler() const override {
    std::vector<std::string> texts{ForwardingProblem::text()};
    for (const std::string& text : ForwardingProblem::simpler())
      texts.push_back(text + kInPlaceAttribute);
    return texts;
  }
  std::string resized(std::span<const Index> values) const override {
    return ForwardingProblem::resized(values) + kInPlaceAttribute;
  }
};

}  // namespace

bool can_work_in_place(const Problem& problem) {
  return !input_to_overwrite(problem.signature({})).empty();
}

std::unique_ptr<Problem> working_in_place(std::unique_ptr<Problem> problem) {
  if (!can_work_in_place(*problem))
    throw InputError("inplace does not apply: no activation has the dimensions of the output");
  return std::make_unique<InPlaceProblem>(std::move(problem));
}

}  // namespace kg
