#include "models/call.h"

#include <fmt/format.h>

#include <kernelgate/ops/matmul.h>
#include <kernelgate/ops/movement.h>
#include <kernelgate/ops/pool.h>

#include "models/naming.h"

namespace kg::model {

Call::Call(const Op& of, const std::string& text, Reals reals, std::optional<StatedGrids> grids)
    : op(&of),
      problem(naming(fmt::format("{} {}", of.name, text), [&] { return parse_problem(of, text); })),
      operands(std::move(reals)),
      stated(std::move(grids)) {
  const Signature signature = problem->signature({});
  count_of(signature.output.dims);
  if (problem->scratch_elements() > 16.0 * kMostValues)
    throw InputError(fmt::format("{} {} needs too much memory for its reference", of.name, text));
  operands.resize(signature.inputs.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Operand& operand = signature.inputs[i];
    if (std::ssize(operands[i]) == operand.size()) continue;
    throw InputError(fmt::format("as {} {}, its {} needs {} elements, not {}", of.name, text,
                                 operand.name, operand.size(), operands[i].size()));
  }
}

std::vector<double> Call::evaluate() const {
  std::vector<double> values = problem->evaluate(operands);
  if (!stated || !stated->output) return values;
  const QuantParams& grid = *stated->output;
  const double scale = grid.scales.front();
  for (double& value : values)
    value = (quantize(value, scale, grid.zero, grid.type) - grid.zero) * scale;
  return values;
}

bool Call::is_dot() const {
  return op == &MatMul::op() || op == &Conv::op() || op == &Deconv::op();
}

bool Call::keeps_grid() const {
  return op == &Pool::op() || op == &Permute::op() || op == &Concat::op();
}

}  // namespace kg::model
