// What the ops share in drawing the inputs of a probe.
#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>

#include <kernelgate/op.h>

#pragma GCC visibility push(default)
namespace kg {

// The arguments of Problem::draw, with the signature in the variant's formats.
struct Draw {
  Signature signature;
  const Numerics& numerics;
  std::string_view probe;
  int round;
  Random random;

  // The largest finite magnitude that this input can hold and the kernel takes.
  double largest(std::size_t which) const {
    const Format format = signature.inputs[which].format;
    const double bound = std::min(traits(format).highest, numerics.arithmetic.largest_input);
    return std::floor(bound / ulp(format, bound)) * ulp(format, bound);
  }

  // For the `magnitudes` probe: a power of two by which to scale that input's values of up to 4. In
  // round 0 it is as large as the input and the output hold, up to 2^farthest, and later any from
  // there down.
  double magnitude(std::size_t which, int farthest = 40) const;

  // Element i of the operand is value_at(its own random stream, i).
  template <class ValueAt>
  Tensor tensor(std::size_t which, ValueAt value_at) const {
    const Operand& operand = signature.inputs[which];
    const Random stream = random.fork(static_cast<Index>(which));
    return Tensor::generate(operand.format, operand.size(),
                            [&](Index i) { return static_cast<double>(value_at(stream, i)); });
  }

  // The same, but only zeros are stored as zero, nothing is subnormal if the kernel may flush, and
  // nothing finite is past the range that it declares.
  template <class ValueAt>
  Tensor reals(std::size_t which, ValueAt value_at) const {
    const Arithmetic& arithmetic = numerics.arithmetic;
    const Format format = signature.inputs[which].format;
    const double floor =
        std::max(arithmetic.flush_to_zero ? traits(format).smallest_normal : ulp(format, 0),
                 ulp(arithmetic.operands, 0));
    const double ceiling = largest(which);
    return tensor(which, [&](const Random& stream, Index i) {
      const double value = value_at(stream, i);
      if (value == 0) return 0.0;
      if (std::isinf(value)) return value;
      return std::copysign(std::clamp(std::abs(value), floor, ceiling), value);
    });
  }

  // For an input whose role is `index`. They repeat, and often are the first or the last allowed.
  Tensor indices(std::size_t which) const {
    const Index last = signature.inputs[which].index_end - 1;
    return tensor(which, [last](const Random& stream, Index i) {
      constexpr Index kOneIn = 8;
      const Index kind = stream.between(~i, 1, kOneIn);
      if (kind == 1) return Index{0};
      return kind == 2 ? last : stream.between(i, 0, last);
    });
  }
};

// NaN and both infinities.
inline constexpr std::array kNonFinite{std::numeric_limits<double>::quiet_NaN(),
                                       std::numeric_limits<double>::infinity(),
                                       -std::numeric_limits<double>::infinity()};

// Whether a step of the kernel is in fp16, the one float format whose range is narrower than
// fp32's.
inline bool computes_in_f16(const Arithmetic& arithmetic) {
  return std::ranges::count(std::array{arithmetic.operands, arithmetic.intermediates,
                                       arithmetic.accumulator, arithmetic.activations.scale},
                            f16) != 0;
}

// Whether a step or a tensor is.
inline bool uses_f16(const Numerics& numerics) {
  // Most blocks keep their scales in it.
  if (numerics.weight_blocks != nullptr || computes_in_f16(numerics.arithmetic)) return true;
  if (std::ranges::count(numerics.operand_types, f16, &OperandType::format) != 0) return true;
  return std::ranges::count(std::array{numerics.input, numerics.weights, numerics.output}, f16) !=
         0;
}

// Factors on the values that a probe draws.
struct Scales {
  double input = 1, weights = 1;
};

// Makes the inputs subnormal, while their products stay far from the accumulator's underflow.
inline Scales tiny_scales(const Numerics& numerics) {
  return uses_f16(numerics) ? Scales{0x1p-16, 1} : Scales{0x1p-130, 0x1p30};
}

// Whether the kernel promises to compute with subnormal inputs.
inline bool keeps_subnormals(const Numerics& numerics) {
  const Arithmetic& arithmetic = numerics.arithmetic;
  const auto holds = [&](Format format) {
    return format == f64 || format == f32 || format == numerics.input;
  };
  return !arithmetic.flush_to_zero && holds(arithmetic.operands) && holds(arithmetic.accumulator) &&
         holds(arithmetic.intermediates) && arithmetic.activations.bits == 0;
}

// The arithmetic that a limit should assume. Errors that add up grow as truncation's do.
inline Arithmetic arithmetic_for(const Probe& probe, const Numerics& numerics) {
  Arithmetic arithmetic = numerics.arithmetic;
  arithmetic.truncating |= probe.worst_case;
  return arithmetic;
}

}  // namespace kg
#pragma GCC visibility pop
