#include "kernels/given.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kernels/error.h"

namespace kg {
namespace {

class GivenProblem final : public Problem {
 public:
  GivenProblem(std::unique_ptr<Problem> inner, Reals reals)
      : inner_(std::move(inner)), reals_(std::move(reals)) {}

  std::string text() const override { return inner_->text(); }
  const void* shape() const override { return inner_->shape(); }
  Features features() const override { return inner_->features(); }
  Signature signature(const Numerics& numerics) const override {
    return inner_->signature(numerics);
  }
  double operations() const override { return inner_->operations(); }
  double least_operations(const Arithmetic& arithmetic) const override {
    return inner_->least_operations(arithmetic);
  }
  double scratch_elements() const override { return inner_->scratch_elements(); }
  std::vector<Probe> probes(const Numerics&) const override { return {{kGivenProbe, true}}; }
  Inputs draw(const Probe&, int, const Numerics& numerics, const Random&) const override {
    return convert(reals_, numerics);
  }
  Expectation reference(const Probe& probe, const Inputs& inputs,
                        const Numerics& numerics) const override {
    return inner_->reference(probe, inputs, numerics);
  }
  Inputs convert(const Reals& reals, const Numerics& numerics) const override {
    return inner_->convert(reals, numerics);
  }

 private:
  std::unique_ptr<Problem> inner_;
  Reals reals_;
};

// Ops merge the dimensions that they do not tell apart: relu writes [4, 6] as [24], and softmax
// writes [12, 128, 768] as [1536, 768].
bool merges_into(const std::vector<Index>& given, const std::vector<Index>& wanted) {
  std::size_t next = 0;
  for (const Index size : wanted) {
    Index merged = 1;
    for (; merged < size && next < given.size(); ++next) merged *= given[next];
    if (merged != size) return false;
  }
  return next == given.size();
}

}  // namespace

std::size_t input_position(const Signature& signature, std::string_view name) {
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const Operand& operand = signature.inputs[i];
    if (operand.size() == 0) continue;
    if (lower_case(operand.name) == lower_case(name)) return i;
    names.push_back(operand.name);
  }
  throw InputError(
      fmt::format("this problem has no input '{}'; it has {}", name, fmt::join(names, ", ")));
}

void require_dims(const Operand& operand, std::span<const Index> dims) {
  const auto without_ones = [](std::span<const Index> all) {
    std::vector<Index> kept;
    std::ranges::remove_copy(all, std::back_inserter(kept), 1);
    return kept;
  };
  if (merges_into(without_ones(dims), without_ones(operand.dims))) return;
  throw InputError(fmt::format("{} must have the shape [{}], not [{}]", operand.name,
                               fmt::join(operand.dims, ", "), fmt::join(dims, ", ")));
}

Reals ordinary_reals(const Problem& problem, const Random& random) {
  const Numerics plain;
  Reals reals;
  for (const Tensor& tensor : problem.draw(problem.probes(plain).front(), 0, plain, random).tensors)
    reals.push_back(tensor.view().values());
  return reals;
}

std::unique_ptr<Problem> with_given_inputs(std::unique_ptr<Problem> problem,
                                           std::map<std::string, Array> inputs) {
  const Signature signature = problem->signature({});
  Reals reals = ordinary_reals(*problem, Random(0));
  for (auto& [name, array] : inputs) {
    const std::size_t position = input_position(signature, name);
    require_dims(signature.inputs[position], array.dims);
    reals[position] = std::move(array.values);
  }
  return std::make_unique<GivenProblem>(std::move(problem), std::move(reals));
}

}  // namespace kg
