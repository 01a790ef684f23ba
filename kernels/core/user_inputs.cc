#include "kernels/core/user_inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <kernelgate/error.h>

#include "kernels/core/forwarding_problem.h"

namespace kg {
namespace {

class UserInputsProblem final : public ForwardingProblem {
 public:
  UserInputsProblem(std::unique_ptr<Problem> inner, Reals reals)
      : ForwardingProblem(std::move(inner)), reals_(std::move(reals)) {}

  std::vector<Probe> probes(const Numerics&) const override { return {user_inputs_probe()}; }
  // Later rounds are for the guards, which need other data.
  Inputs draw(const Probe&, int round, const Numerics& numerics,
              const Random& random) const override {
    if (round == 0) return convert(reals_, numerics);
    return ForwardingProblem::draw(ForwardingProblem::probes(numerics).front(), round, numerics,
                                   random);
  }
  std::vector<std::string> simpler() const override { return {}; }

 private:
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

void require_valid_indices(const Operand& operand, std::span<const double> values) {
  if (operand.role != Operand::Role::index) return;
  for (const double value : values) {
    if (value >= 0 && value < static_cast<double>(operand.index_end) && value == std::floor(value))
      continue;
    throw InputError(fmt::format("{} takes whole numbers from 0 to {}, not {}", operand.name,
                                 operand.index_end - 1, value));
  }
}

Reals ordinary_reals(const Problem& problem, const Random& random) {
  const Numerics plain;
  Reals reals;
  for (const Tensor& tensor : problem.draw(problem.probes(plain).front(), 0, plain, random).tensors)
    reals.push_back(tensor.view().values());
  return reals;
}

std::unique_ptr<Problem> with_user_inputs(std::unique_ptr<Problem> problem,
                                          std::map<std::string, Array> inputs) {
  const Signature signature = problem->signature({});
  Reals reals = ordinary_reals(*problem, Random(0));
  for (auto& [name, array] : inputs) {
    const std::size_t position = input_position(signature, name);
    require_dims(signature.inputs[position], array.dims);
    require_valid_indices(signature.inputs[position], array.values);
    reals[position] = std::move(array.values);
  }
  return std::make_unique<UserInputsProblem>(std::move(problem), std::move(reals));
}

}  // namespace kg
