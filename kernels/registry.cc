#include "kernels/registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

#include "kernels/error.h"
#include "kernels/record.h"

namespace kg {
namespace {

std::vector<AnyVariant>& pending() {
  static std::vector<AnyVariant> variants;
  return variants;
}

std::pair<std::string_view, std::string_view> key(const AnyVariant& variant) {
  return {variant.op->name, variant.name};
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
  return contradiction(variant.numerics.arithmetic);
}

}  // namespace

std::string AnyVariant::declines(const Problem& problem) const {
  const Features lacking = problem.features().without(supports);
  if (lacking.bits != 0) return fmt::format("does not support {}", lacking.first_name());
  const char* reason = rejects ? rejects(problem) : nullptr;
  return reason != nullptr ? reason : "";
}

void add_to_registry(AnyVariant variant) { pending().push_back(std::move(variant)); }

void validate(std::vector<AnyVariant>& variants) {
  if (variants.empty()) throw InputError("this suite registers no variant");
  std::ranges::stable_sort(variants, {}, key);
  for (const AnyVariant& variant : variants) {
    if (const char* mistake = mistake_in(variant)) {
      throw InputError(fmt::format("{}: variant '{}': {}", variant.source, variant.name, mistake));
    }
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
