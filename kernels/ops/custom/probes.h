// The inputs on which a custom op is checked.
#pragma once
#include <kernelgate/custom_op.h>
#include <kernelgate/draw.h>

namespace kg {

inline bool holds_indices(const Operand& operand) { return operand.role == Operand::Role::index; }

// The positions of the inputs that may hold any floating-point number: those whose draws the domain
// leaves as they are. Only they get harsh data.
std::vector<std::size_t> free_inputs(const OpDefinition& op, const Signature& operands);

std::vector<Probe> custom_probes(const OpDefinition& op, const Signature& operands);
// Whether its data lie far from 1.
bool is_harsh(const Probe& probe);

Inputs draw_custom(const OpDefinition& op, const Draw& draw);

}  // namespace kg
