#include <kernelgate/registry.h>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

#include <kernelgate/encoding.h>
#include <kernelgate/error.h>

#include "kernels/core/variant_name.h"
#include "kernels/sweep/size_rules.h"

namespace kg {
namespace {

std::vector<AnyVariant>& pending() {
  static std::vector<AnyVariant> variants;
  return variants;
}

std::pair<std::string_view, std::string_view> key(const AnyVariant& variant) {
  return {variant.op->name, variant.name};
}

const char* mistake_in_types(const Numerics& numerics) {
  for (const OperandType& type : numerics.operand_types) {
    const bool is_stored_float = type.format == f32 || type.format == f16 || type.format == bf16;
    if (!is_stored_float || numerics.has_integers())
      return ".types gives f32, f16 or bf16 to operands of a floating-point variant";
  }
  const BlockFormat* blocks = numerics.weight_blocks;
  if (blocks == nullptr) return nullptr;
  if (blocks->name == nullptr || !is_variant_name(blocks->name) || blocks->elements < 1 ||
      blocks->bytes < 1 || blocks->encode == nullptr || blocks->decode == nullptr) {
    return "a block format needs a name of letters, digits and '_', sizes, an encoder and a "
           "decoder";
  }
  return nullptr;
}

// Of the lowest in a set that is not empty.
std::string_view first_name(Features features, const Op& op) {
  const auto bit = static_cast<unsigned>(std::countr_zero(features.bits));
  if (bit < kFeatureNames.size()) return kFeatureNames.at(bit);
  const unsigned own = bit - kFirstOwnFeatureBit;
  return own < op.feature_names.size() ? op.feature_names[own] : "a feature with no name";
}

const char* mistake_in(const AnyVariant& variant) {
  if (!is_variant_name(variant.name)) {
    return "a name is made of letters, digits and '_'";
  }
  if (lower_case(variant.op->name) != variant.op->name) return "an op's name is in lower case";
  if (!variant.bind) return "give exactly one of .run and .prepare";
  if (!variant.checks_every_candidate && !variant.peer)
    return "only a peer may leave autotuning candidates unchecked";
  const Needs& needs = variant.needs;
  if (!std::has_single_bit(static_cast<std::uint64_t>(needs.alignment)) || needs.alignment > 256) {
    return "alignment is a power of two up to 256";
  }
  if (needs.over_read < 0) return "over_read cannot be negative";
  if (variant.supports.has(padded_rows) && variant.layout != Layout::nhwc)
    return "padded_rows needs the layout nhwc";
  if (const char* mistake = mistake_in_types(variant.numerics)) return mistake;
  return contradiction(variant.numerics.arithmetic);
}

// Why the problem cannot be stored in those types; empty if it can.
std::string misfit_of_types(const Problem& problem, const Numerics& numerics) {
  if (const BlockFormat* blocks = numerics.weight_blocks) {
    for (const Operand& input : problem.signature(numerics).inputs) {
      if (input.blocks == nullptr || input.size() == 0) continue;
      if (input.row_stride > input.dims.back()) return "blocks take no strides";
      if (input.dims.back() % blocks->elements != 0)
        return fmt::format("rows of {} must be whole blocks of {}", input.name, blocks->elements);
    }
  }
  if (!numerics.operand_types.empty() || problem.features().has(in_place)) {
    const Signature signature = problem.signature(numerics);
    for (const Operand& output : signature.outputs()) {
      const auto input = std::ranges::find(signature.inputs, output.aliases, &Operand::name);
      if (input != signature.inputs.end() && input->format != output.format)
        return fmt::format("in place, {} must have the type of {}", output.name, input->name);
    }
  }
  return "";
}

}  // namespace

std::string AnyVariant::declines(const Problem& problem) const {
  const Features lacking = problem.features().without(supports);
  if (lacking.bits != 0) return fmt::format("does not support {}", first_name(lacking, *op));
  if (!takes.empty()) {
    if (std::string broken = broken_rule(takes, problem.sizes()); !broken.empty()) return broken;
  }
  if (std::string misfit = misfit_of_types(problem, numerics); !misfit.empty()) return misfit;
  const char* reason = rejects ? rejects(problem) : nullptr;
  return reason != nullptr ? reason : "";
}

const BoundOperand& find_operand(std::span<const BoundOperand> operands, std::string_view name) {
  const auto found = std::ranges::find(operands, name, &BoundOperand::name);
  if (found == operands.end())
    throw std::invalid_argument(fmt::format("the op has no operand '{}'", name));
  return *found;
}

void* operand_data(std::span<const BoundOperand> operands, std::string_view name, Format format) {
  const BoundOperand& operand = find_operand(operands, name);
  if (operand.format == format) return operand.data;
  throw std::invalid_argument(
      fmt::format("{} is {}, not {}", name, name_of(operand.format), name_of(format)));
}

void add_to_registry(AnyVariant variant) { pending().push_back(std::move(variant)); }

void validate(std::vector<AnyVariant>& variants) {
  if (variants.empty()) throw InputError("this suite registers no variant");
  std::ranges::stable_sort(variants, {}, key);
  for (const AnyVariant& variant : variants) {
    const char* in_fields = mistake_in(variant);
    const std::string mistake =
        in_fields != nullptr ? in_fields : mistake_in_rules(variant.takes, *variant.op);
    if (!mistake.empty())
      throw InputError(fmt::format("{}: variant '{}': {}", variant.source, variant.name, mistake));
  }
  if (const auto twin = std::ranges::adjacent_find(variants, {}, key); twin != variants.end()) {
    throw InputError(fmt::format("{}/{} is registered twice: at {} and at {}", twin->op->name,
                                 twin->name, twin->source, std::next(twin)->source));
  }
}

const std::vector<AnyVariant>& registered_variants() {
  static const std::vector<AnyVariant>& variants = (validate(pending()), pending());
  return variants;
}

const AnyVariant& find_variant(std::string_view op, std::string_view name) {
  std::string others;
  for (const AnyVariant& variant : registered_variants()) {
    if (variant.op->name != op) continue;
    if (variant.name == name) return variant;
    others += (others.empty() ? "; it has " : ", ") + variant.name;
  }
  throw InputError(fmt::format("this program has no variant {}/{}{}", op, name, others));
}

}  // namespace kg
