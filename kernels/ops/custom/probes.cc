#include "kernels/ops/custom/probes.h"

#include "kernels/probes/magnitudes.h"
#include "kernels/probes/names.h"

namespace kg {
namespace {

// Past where exp overflows or underflows fp32, and well inside fp64.
constexpr double kFarCentre = 120;
// Past int32, while a cube is still within fp32.
constexpr int kFarthestMagnitude = 31;
constexpr double kPeak = 12;
constexpr std::size_t kMostInputsInTurn = 4;

double sign_of(std::string_view probe) {
  if (probe == kPositiveProbe) return 1;
  return probe == kNegativeProbe ? -1 : 0;
}

double ordinary_value(const OpDefinition& op, std::size_t which, double sign, const Random& random,
                      Index i) {
  const double value = sign == 0 ? random.normal(i) : std::copysign(random.normal(i), sign);
  return op.domain != nullptr ? op.domain(which, value) : value;
}

// A domain gives its values. Otherwise they are any of a byte's.
Tensor draw_integers(const OpDefinition& op, const Draw& draw, std::size_t which) {
  const bool is_unsigned = draw.signature.inputs[which].format == u8;
  return draw.tensor(which, [&](const Random& random, Index i) {
    const double value = ordinary_value(op, which, 0, random, i);
    if (value != random.normal(i)) return value;
    return static_cast<double>(random.between(~i, -128, 127) + (is_unsigned ? 128 : 0));
  });
}

// One more round, on which a maximum that starts at a finite sentinel goes wrong.
bool is_far_below_zero(const Draw& draw) {
  return draw.probe == kMagnitudesProbe && draw.round == magnitudes_probe().rounds;
}

Tensor draw_harsh(const Draw& draw, std::size_t which) {
  if (draw.probe == kWideProbe) return draw.reals(which, wide_value);
  if (draw.probe == kPeakedProbe) {
    // One element at the end of each row, or the start, decides a maximum and weighs on a sum.
    const Index columns = draw.signature.inputs[which].dims.back();
    const Index peak = draw.round == 0 ? columns - 1 : 0;
    return draw.reals(which, [&](const Random& random, Index i) {
      return random.normal(i) + (i % columns == peak ? kPeak : 0);
    });
  }
  if (draw.probe == kNonFiniteProbe) {
    const Index last = std::min(draw.signature.inputs[which].size(), kLargestSize) - 1;
    const Index anywhere = draw.random.between(0, 0, last);
    return draw.reals(which, [&](const Random& random, Index i) {
      return i == 0 || i == anywhere || i == last ? kNonFinite.at(draw.round % 3)
                                                  : random.normal(i);
    });
  }
  if (is_far_below_zero(draw)) {
    const double depth = std::min(std::ldexp(1.0, kFarthestMagnitude), draw.largest(which) / 8);
    return draw.reals(
        which, [depth](const Random& random, Index i) { return -depth * (1 + random.uniform(i)); });
  }
  const bool is_scaled = draw.probe == kMagnitudesProbe;
  const double scale = is_scaled ? draw.magnitude(which, kFarthestMagnitude) : 1;
  const double centre = is_scaled ? 0 : (draw.probe == kHighProbe ? kFarCentre : -kFarCentre);
  return draw.reals(
      which, [&](const Random& random, Index i) { return centre + scale * random.normal(i); });
}

}  // namespace

std::vector<std::size_t> free_inputs(const OpDefinition& op, const Signature& operands) {
  std::vector<std::size_t> positions;
  for (std::size_t which = 0; which < operands.inputs.size(); ++which) {
    const Operand& input = operands.inputs[which];
    const auto is_kept = [&](double value) {
      return op.domain == nullptr || op.domain(which, value) == value;
    };
    if (input.size() > 0 && !is_integer(input.format) &&
        std::ranges::all_of(std::array{-4099.3, -3.1, -0.7, -1e-6, 0.0, 1e-6, 0.7, 3.1, 4099.3},
                            is_kept))
      positions.push_back(which);
  }
  return positions;
}

std::vector<Probe> custom_probes(const OpDefinition& op, const Signature& operands) {
  std::vector<Probe> probes{{kNormalProbe, true}, {kPositiveProbe, true}, {kNegativeProbe}};
  const auto in_turn =
      static_cast<int>(std::min(free_inputs(op, operands).size(), kMostInputsInTurn));
  if (in_turn == 0) return probes;
  probes.append_range(std::vector<Probe>{{kWideProbe},
                                         {.name = kPeakedProbe, .rounds = 2, .brief = true},
                                         {kHighProbe, false, in_turn},
                                         {kLowProbe, false, in_turn},
                                         {kMagnitudesProbe, false, magnitudes_probe().rounds + 1},
                                         {kNonFiniteProbe, false, 3}});
  return probes;
}

bool is_harsh(const Probe& probe) {
  return std::ranges::contains(
      std::array<std::string_view, 4>{kWideProbe, kHighProbe, kLowProbe, kMagnitudesProbe},
      probe.name);
}

Inputs draw_custom(const OpDefinition& op, const Draw& draw) {
  const std::vector<std::size_t> free = free_inputs(op, draw.signature);
  // One input at a time, so that the others show what it does.
  std::optional<std::size_t> harsh;
  if (draw.probe == kNonFiniteProbe || draw.probe == kPeakedProbe || is_far_below_zero(draw)) {
    harsh = free.front();
  } else if (is_harsh({std::string(draw.probe)})) {
    harsh = free[draw.round % free.size()];
  }
  const double sign = sign_of(draw.probe);
  Inputs inputs;
  for (std::size_t which = 0; which < draw.signature.inputs.size(); ++which) {
    const Operand& input = draw.signature.inputs[which];
    if (holds_indices(input)) {
      inputs.tensors.push_back(draw.indices(which));
    } else if (is_integer(input.format)) {
      inputs.tensors.push_back(draw_integers(op, draw, which));
    } else if (which == harsh) {
      inputs.tensors.push_back(draw_harsh(draw, which));
    } else {
      inputs.tensors.push_back(draw.reals(which, [&](const Random& random, Index i) {
        return ordinary_value(op, which, sign, random, i);
      }));
    }
  }
  return inputs;
}

}  // namespace kg
