#include "models/mode.h"

#include <fmt/format.h>

#include <algorithm>

#include <kernelgate/error.h>

#include "kernels/core/variant_name.h"

namespace kg::model {
namespace {

// An accelerator, or any other target of a user's, is the widest.
Index narrowness(const std::string& target) {
  constexpr std::array kTargets{any_cpu, sse4, neon, avx2, avx512, avx512_vnni, avx512_bf16};
  return kTargets.end() -
         std::ranges::find(kTargets, target, [](const Target& t) { return std::string(t.name); });
}

std::string as_variant_name(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return !is_variant_name({&letter, 1}); }, '_');
  return text;
}

}  // namespace

std::vector<std::string> Mode::precisions_for(const std::string& layer,
                                              bool leads_or_follows) const {
  if (plan.contains(layer)) return {plan.at(layer), "f32"};
  if (leads_or_follows || !plan.empty()) return {precision, "f32"};
  return {"f32", precision};
}

std::string precision_named(std::string_view name) {
  std::string lower = lower_case(name);
  if (lower == "fp32" || lower == "fp16") return "f" + lower.substr(2);
  if (lower == "f32" || lower == "f16" || lower == "bf16" || lower == "int8") return lower;
  throw InputError(
      fmt::format("no precision is called '{}'; there are fp32, bf16, fp16 and int8", name));
}

std::vector<const AvailableVariant*> offers_of(const Backend& backend, const std::string& name) {
  std::vector<const AvailableVariant*> available_variants;
  for (const AvailableVariant& available : backend.available_variants()) {
    if (name.empty() || available.suite_name == name ||
        is_in_backend(available.name, available.target, name))
      available_variants.push_back(&available);
  }
  if (available_variants.empty() && !name.empty())
    throw InputError(fmt::format("no variant that can run here is of the back end '{}'", name));
  std::ranges::stable_sort(available_variants, {}, [](const AvailableVariant* available) {
    return std::tuple(available->peer, available->suite, narrowness(available->target),
                      available->numerics.arithmetic.winograd,
                      available->numerics.arithmetic.operands, available->name.size());
  });
  return available_variants;
}

std::vector<Mode> modes_of(const Backend& backend, const std::string& backend_name,
                           const std::vector<std::string>& named) {
  const std::vector<const AvailableVariant*> available_variants = offers_of(backend, backend_name);
  const auto is_offered = [&](const std::string& precision) {
    return std::ranges::count(available_variants, precision, [](const AvailableVariant* available) {
             return available->numerics.precision();
           }) > 0;
  };
  std::vector<std::string> precisions;
  for (const std::string& text : named) {
    if (!is_offered(precisions.emplace_back(precision_named(text))))
      throw InputError(fmt::format("no chosen variant that can run here is in {}", text));
    if (std::ranges::count(precisions, precisions.back()) > 1) precisions.pop_back();
  }
  for (const char* precision : {"f32", "bf16", "f16", "int8"}) {
    if (named.empty() && is_offered(precision)) precisions.emplace_back(precision);
  }
  if (precisions.empty()) throw InputError("no chosen variant can run here");
  std::vector<Mode> modes;
  modes.reserve(precisions.size());
  for (const std::string& precision : precisions)
    modes.push_back(
        {backend_name.empty() ? precision : precision + "_" + as_variant_name(backend_name),
         available_variants, precision});
  return modes;
}

}  // namespace kg::model
