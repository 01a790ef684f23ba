// A problem on data that someone else chose. Such data can be in an order that makes rounding
// errors add up, so they are held to the worst-case limit.
#pragma once
#include <map>

#include <kernelgate/draw.h>

namespace kg {

inline constexpr const char* kUserInputsProbe = "given";

inline Probe user_inputs_probe() {
  return {.name = kUserInputsProbe, .drift = true, .worst_case = true};
}

// The position of an input that the problem has. Throws InputError, which lists those that it has.
std::size_t input_position(const Signature& signature, std::string_view name);
// Throws InputError unless the dimensions agree, apart from sizes of 1 and from neighbours that the
// operand has merged.
void require_dims(const Operand& operand, std::span<const Index> dims);

// Throws InputError if the operand holds indices, and any of these is not one of its.
void require_valid_indices(const Operand& operand, std::span<const double> values);

// The problem's ordinary data, as real numbers.
Reals ordinary_reals(const Problem& problem, const Random& random);

// `problem` with the one probe kUserInputsProbe: its ordinary data, with the named inputs replaced.
// Throws InputError.
std::unique_ptr<Problem> with_user_inputs(std::unique_ptr<Problem> problem,
                                          std::map<std::string, Array> inputs);

}  // namespace kg
