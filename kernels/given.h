// A problem on data that someone else chose. Such data can be in an order that makes rounding
// errors add up, so they are held to the worst-case limit.
#pragma once
#include <map>

#include "kernels/op.h"

namespace kg {

inline constexpr const char* kGivenProbe = "given";

// The arithmetic that a limit should assume. Errors that add up grow as truncation's do.
inline Arithmetic arithmetic_for(const Probe& probe, const Numerics& numerics) {
  Arithmetic arithmetic = numerics.arithmetic;
  arithmetic.truncating |= probe.name == kGivenProbe;
  return arithmetic;
}

// Values from outside, before they take a variant's format.
struct Array {
  Format format = f64;  // As they were stored.
  std::vector<Index> dims = {};
  std::vector<double> values = {};
};

// The position of an input that the problem has. Throws InputError, which lists those that it has.
std::size_t input_position(const Signature& signature, std::string_view name);
// Throws InputError unless the dimensions agree, apart from sizes of 1 and from neighbours that the
// operand has merged.
void require_dims(const Operand& operand, std::span<const Index> dims);

// The problem's ordinary data, as real numbers.
Reals ordinary_reals(const Problem& problem, const Random& random);

// `problem` with the one probe kGivenProbe: its ordinary data, with the named inputs replaced.
// Throws InputError.
std::unique_ptr<Problem> with_given_inputs(std::unique_ptr<Problem> problem,
                                           std::map<std::string, Array> inputs);

}  // namespace kg
