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
  std::vector<const AvailableVariant*> offers;
  for (const AvailableVariant& offer : backend.offers()) {
    if (name.empty() || offer.suite_name == name || is_in_backend(offer.name, offer.target, name))
      offers.push_back(&offer);
  }
  if (offers.empty() && !name.empty())
    throw InputError(fmt::format("no variant that can run here is of the back end '{}'", name));
  std::ranges::stable_sort(offers, {}, [](const AvailableVariant* offer) {
    return std::tuple(offer->peer, offer->suite, narrowness(offer->target),
                      offer->numerics.arithmetic.winograd, offer->numerics.arithmetic.operands,
                      offer->name.size());
  });
  return offers;
}

std::vector<Mode> modes_of(const Backend& backend, const std::string& backend_name,
                           const std::vector<std::string>& named) {
  const std::vector<const AvailableVariant*> offers = offers_of(backend, backend_name);
  const auto is_offered = [&](const std::string& precision) {
    return std::ranges::count(offers, precision, [](const AvailableVariant* offer) {
             return offer->numerics.precision();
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
        {backend_name.empty() ? precision : precision + "_" + as_variant_name(backend_name), offers,
         precision});
  return modes;
}

}  // namespace kg::model
