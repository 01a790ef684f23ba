#include "driver/check/declarations.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace kg {
namespace {

using DeclarationKind = Declaration::Kind;

template <class T>
Declaration declare(DeclarationKind kind, std::string meaning, T Arithmetic::* member, T value) {
  return {kind, std::move(meaning), [=](Arithmetic& arithmetic) { arithmetic.*member = value; }};
}

Declaration behaviour(std::string meaning, bool Arithmetic::* member, bool value = true) {
  return declare(DeclarationKind::behaviour, std::move(meaning), member, value);
}

template <class T>
Declaration rounding(std::string meaning, T Arithmetic::* member, T value) {
  return declare(DeclarationKind::rounding, std::move(meaning), member, value);
}

std::vector<Declaration> integer_declarations() {
  return {declare(DeclarationKind::behaviour, "another rounding rule", &Arithmetic::rounding,
                  Rounding::nearest),
          behaviour("an fp32 epilogue", &Arithmetic::f32_epilogue),
          behaviour("one scale for all channels", &Arithmetic::per_tensor_scale),
          behaviour("ignored zero points", &Arithmetic::symmetric),
          declare(DeclarationKind::behaviour, "products that saturate in 16 bits",
                  &Arithmetic::weight_bits, 7)};
}

void add_approximations(std::initializer_list<double> errors, std::vector<Declaration>& all) {
  for (const double error : errors)
    all.push_back(declare(DeclarationKind::approximation, "an approximate function",
                          &Arithmetic::function_error, error));
}

// A kernel narrows only what is wider, and sums in 16 bits only if it has such inputs.
void add_16_bit_steps(Format format, Format input, std::vector<Declaration>& all) {
  const std::string name = format == f16 ? "fp16" : "bf16";
  if (input != f32 && input != format) return;
  if (input == f32) all.push_back(rounding(name + " operands", &Arithmetic::operands, format));
  if (input == f32 && format == f16) {
    all.push_back(
        {DeclarationKind::rounding, "fp16 operands, and their range", [](Arithmetic& arithmetic) {
           arithmetic.operands = f16;
           arithmetic.largest_input = traits(f16).highest;
         }});
  }
  // In an fp32 kernel, bf16 steps would be an excuse for almost any small error.
  if (input == format || format == f16)
    all.push_back(rounding(name + " intermediates", &Arithmetic::intermediates, format));
  if (input == format)
    all.push_back(rounding("an accumulator in " + name, &Arithmetic::accumulator, format));
}

std::vector<Declaration> float_declarations(Format input) {
  std::vector all{
      behaviour("flushed subnormals", &Arithmetic::flush_to_zero),
      behaviour("zeros for a row of -Inf", &Arithmetic::zeros_for_masked_rows),
      behaviour("NaN or Inf inputs being mishandled", &Arithmetic::non_finite_unspecified),
      declare(DeclarationKind::approximation,
              "logits that are scaled before their maximum is taken out",
              &Arithmetic::base_2_softmax, true),
      declare(DeclarationKind::truncation, "a truncating accumulator", &Arithmetic::truncating,
              true)};
  for (int tile = 2; tile <= kLargestWinogradTile; ++tile)
    all.push_back(
        rounding(fmt::format("Winograd F({0}x{0}, 3x3)", tile), &Arithmetic::winograd, tile));
  add_approximations({3e-7, 1e-6, 3e-6, 1e-5}, all);
  if (input == f32) {
    all.push_back(
        rounding("operands split into TF32 parts", &Arithmetic::operands, significand_bits(21)));
    all.push_back(
        rounding("operands split into bf16 parts", &Arithmetic::operands, significand_bits(16)));
  }
  add_approximations({3e-5, 1e-4}, all);
  if (input == f32) all.push_back(rounding("TF32 operands", &Arithmetic::operands, tf32));
  add_16_bit_steps(f16, input, all);
  add_approximations({3e-4, 1e-3}, all);
  add_16_bit_steps(bf16, input, all);
  for (const Index block : {32, 256, 0})
    all.push_back(rounding("activations quantized to 8 bits", &Arithmetic::activations,
                           quantized{8, block, f16}));
  // Last, since it lends every output the widest limit of any.
  for (const int levels : {1, 2, 3})
    all.push_back(rounding("Strassen's recursion", &Arithmetic::strassen, levels));
  return all;
}

bool most(const std::vector<VariantResult>& results,
          const std::function<bool(const VariantResult&)>& holds) {
  return 2 * std::ranges::count_if(results, holds) > std::ssize(results);
}

// Truncated operands give a correlation down to -0.9. Nothing that rounds gives a positive one.
bool is_off_by_a_factor(const VariantResult& result) {
  return result.gain_correlation > 0.9 || result.gain_correlation < -0.97;
}

// Rounding errors are a fair share of their sigma, and no output's stands far out from the rest.
bool is_like_rounding(const VariantResult& result) {
  constexpr double kLeastRms = 0.01, kMostPeakOverRms = 12;
  if (result.figures.empty()) return false;
  const ErrorStats& widest = *std::ranges::max_element(result.figures, {}, &ErrorStats::rms);
  return widest.rms >= kLeastRms && widest.worst_z <= kMostPeakOverRms * widest.rms;
}

std::string cxx_text(Format format) {
  if (format > u8) return fmt::format("kg::significand_bits({})", traits(format).significand_bits);
  return fmt::format("kg::{}", name_of(format));
}
std::string cxx_text(Rounding rule) { return fmt::format("kg::Rounding::{}", name_of(rule)); }
std::string cxx_text(const quantized& activations) {
  return fmt::format("kg::quantized{{.bits = {}, .block = {}, .scale = {}}}", activations.bits,
                     activations.block, cxx_text(activations.scale));
}
template <class Number>
std::string cxx_text(Number number) {
  return fmt::format("{}", number);
}

}  // namespace

std::vector<Declaration> declarations_for(const Numerics& numerics) {
  std::vector all{behaviour("results that vary between calls", &Arithmetic::deterministic, false)};
  all.append_range(numerics.has_integers() ? integer_declarations()
                                           : float_declarations(numerics.input));
  return all;
}

bool explains(const Declaration& declaration, const std::vector<VariantResult>& results) {
  if (declaration.kind == DeclarationKind::behaviour) return true;
  std::vector<VariantResult> telling = results;
  std::erase_if(telling, [](const VariantResult& result) { return result.gain_correlation == 0; });
  if (most(telling, is_off_by_a_factor)) return false;
  const auto leans_to_zero = [](const VariantResult& result) {
    return result.gain_correlation < -0.1;
  };
  if (declaration.kind == DeclarationKind::truncation && !most(telling, leans_to_zero))
    return false;
  return declaration.kind == DeclarationKind::approximation || most(results, is_like_rounding);
}

std::string changed_fields(const Arithmetic& declared, const Arithmetic& wanted) {
  std::vector<std::string> fields;
  each_declaration([&](std::string_view name, auto member) {
    if (declared.*member != wanted.*member)
      fields.push_back(fmt::format(".{} = {}", name, cxx_text(wanted.*member)));
  });
  return fmt::format("{}", fmt::join(fields, ", "));
}

}  // namespace kg
