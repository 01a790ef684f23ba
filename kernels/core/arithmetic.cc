#include <kernelgate/arithmetic.h>

#include <string_view>

#include <kernelgate/encoding.h>

namespace kg {
namespace {

bool is_looser(std::string_view, Format base, Format head) {
  return unit_roundoff(head) > unit_roundoff(base) || traits(head).highest < traits(base).highest;
}

bool is_looser(std::string_view, Rounding base, Rounding head) {
  return base != Rounding::nearest && head != base;
}

bool is_looser(std::string_view name, const quantized& base, const quantized& head) {
  if (head.bits == 0) return false;
  const bool has_longer_blocks = base.block != 0 && (head.block == 0 || head.block > base.block);
  return base.bits == 0 || head.bits < base.bits || has_longer_blocks ||
         is_looser(name, base.scale, head.scale);
}

template <class Number>
bool is_looser(std::string_view name, Number base, Number head) {
  if (name == "fixed_output_scale") return head != Number{} && head != base;
  if (name == "fixed_output_zero") return false;
  const bool more_is_stricter =
      name == "weight_bits" || name == "deterministic" || name.starts_with("largest_");
  return more_is_stricter ? head < base : head > base;
}

}  // namespace

std::vector<std::string> loosened(const Arithmetic& base, const Arithmetic& head) {
  std::vector<std::string> names;
  each_declaration([&](std::string_view name, auto member) {
    if (is_looser(name, base.*member, head.*member)) names.emplace_back(name);
  });
  return names;
}

double round_by(Rounding rule, double value) {
  if (rule == Rounding::half_away) return std::round(value);
  if (rule == Rounding::half_up) return std::floor(value + 0.5);
  return round_to(s32, value);
}

double narrowing_roundoff(const Arithmetic& arithmetic) {
  const auto declared = [](Format format) { return format == f64 ? 0 : unit_roundoff(format); };
  return declared(arithmetic.operands) + declared(arithmetic.intermediates);
}

const char* contradiction(const Arithmetic& arithmetic) {
  if (is_integer(arithmetic.accumulator) || is_integer(arithmetic.operands) ||
      is_integer(arithmetic.intermediates)) {
    return "accumulator, operands and intermediates name floating-point formats; integer kernels "
           "leave them unset";
  }
  if (arithmetic.winograd != 0 &&
      (arithmetic.winograd < 2 || arithmetic.winograd > kLargestWinogradTile))
    return "winograd is the output tile, 2 to 8";
  if (arithmetic.strassen < 0 || arithmetic.strassen > 5) return "strassen is 0 to 5 levels";
  if (const quantized& activations = arithmetic.activations;
      activations != quantized{} && (activations.bits < 6 || activations.bits > 16 ||
                                     activations.block < 0 || is_integer(activations.scale))) {
    return "quantized activations have 6 to 16 bits, a block of 0 or more and a floating-point "
           "scale";
  }
  // The ordinary probes need this much.
  const bool takes_ordinary_data = arithmetic.largest_input >= 8;
  if (!takes_ordinary_data) return "largest_input is at least 8";
  const bool takes_exact_probes = arithmetic.smallest_multiplier >= 0 &&
                                  arithmetic.smallest_multiplier <= 0x1p-5 &&
                                  arithmetic.largest_multiplier >= 0.5;
  if (!takes_exact_probes) return "the multipliers that it takes must span 1/32 to 1/2";
  const bool is_a_scale =
      std::isfinite(arithmetic.fixed_output_scale) && arithmetic.fixed_output_scale >= 0;
  if (!is_a_scale) return "fixed_output_scale is a positive number";
  if (arithmetic.weight_bits < 2 || arithmetic.weight_bits > 8) return "weight_bits is 2 to 8";
  const bool plausible = arithmetic.function_error >= 0 && arithmetic.function_error <= 0x1p-5;
  return plausible ? nullptr : "function_error is a relative error of at most 1/32";
}

std::string Numerics::precision() const {
  if (weight_blocks != nullptr) return weight_blocks->name;
  if (has_integers()) return "int8";
  return std::string(name_of(traits(weights).bytes < traits(input).bytes ? weights : input));
}

std::string Numerics::types() const {
  std::string text(name_of(input));
  text += "," + std::string(name_of(weights)) + "," + std::string(name_of(output));
  if (weight_zero_point) text += ",asymmetric";
  for (const OperandType& type : operand_types)
    text += "," + type.operand + "=" + std::string(name_of(type.format));
  return text;
}

}  // namespace kg
