// From real numbers or a draw to the inputs that a variant stores.
#pragma once
#include <kernelgate/encoding.h>
#include <kernelgate/op.h>

namespace kg {

// Of the tensors of an integer problem.
struct Encodings {
  Encoding input = {};
  Encoding second = {};  // Of the weights, or of the second operand of add and multiply.
  Encoding output = {};
  bool is_shared = false;  // Every input has the encoding of the first.
};

// The scales and zero points as kernels get them. Problem::apply_scales completes them.
Quantization quantization_of(const Encodings& encodings);
// The other way. It knows one scale for each tensor.
Encodings encodings_of(const Quantization& quantization, const Numerics& numerics);

// A third input is a bias, in steps of the accumulator.
Inputs quantize(const Problem& problem, const Numerics& numerics, const Reals& reals,
                const Encodings& encodings);

// Puts into blocks each input that the variant stores so. Other inputs stay as they are.
Inputs with_blocks(const Problem& problem, const Numerics& numerics, Inputs inputs);

// Problem::draw, and then with_blocks.
Inputs draw_stored(const Problem& problem, const Probe& probe, int round, const Numerics& numerics,
                   const Random& random);

// The first draw of the first probe: the data that get timed.
Inputs ordinary_inputs(const Problem& problem, const Numerics& numerics, const Random& random);

}  // namespace kg
