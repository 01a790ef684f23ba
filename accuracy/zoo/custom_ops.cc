// Ops that are given only by their references, each with a right kernel and with faults.
#include <cmath>
#include <numeric>

#include <kernelgate/custom_op.h>

#include "accuracy/zoo/zoo.h"

namespace kg::zoo {
namespace {

constexpr OpDefinition kSwiglu{.name = "swiglu",
                               .sizes = "count",
                               .operands = [](const Sizes& s) -> Signature {
                                 return {{{.name = "up", .dims = s}, {.name = "gate", .dims = s}},
                                         {.name = "y", .dims = s}};
                               },
                               .reference =
                                   [](const Sizes&, const Reals& in, std::span<double> y) {
                                     for (std::size_t i = 0; i < y.size(); ++i)
                                       y[i] = in[0][i] * in[1][i] / (1 + std::exp(-in[1][i]));
                                   }};

AnyVariant swiglu(std::string_view name) {
  return erase_types(Variant<CustomOp<kSwiglu>, float>{
      .name = std::string(name), .run = [name](auto& x, Context&) {
        for (Index i = 0; i < x.shape[0]; ++i) {
          const float gate = x.input(1)[name == "index_in_16_bits" ? i % 65536 : i];
          const float share = name == "overflows" ? std::exp(gate) / (std::exp(gate) + 1)
                                                  : 1 / (1 + std::exp(-gate));
          x.output[i] = x.input(0)[i] * gate * share;
          if (name == "swallows_nan" && std::isnan(x.output[i])) x.output[i] = 0;
        }
      }});
}

// Its rows are whole groups of 8, each with a positive scale.
constexpr OpDefinition kDequantize{
    .name = "dequantize_groups",
    .sizes = "rows x columns",
    .operands = [](const Sizes& s) -> Signature {
      return {{{.name = "codes", .format = s8, .dims = s},
               {.name = "scales", .dims = {s[0], s[1] / 8}}},
              {.name = "y", .dims = s}};
    },
    .reference =
        [](const Sizes& s, const Reals& in, std::span<double> y) {
          for (std::size_t i = 0; i < y.size(); ++i)
            y[i] = (in[0][i] - s.attribute("zero")) * in[1][i / 8];
        },
    .domain = [](std::size_t input, double draw) { return input == 1 ? std::abs(draw) : draw; },
    .attributes = "zero=0|3",
    .rejects =
        [](const Sizes& s) { return s[1] % 8 == 0 ? nullptr : "rows are whole groups of 8"; },
    .exact = true};

AnyVariant dequantize(std::string_view name) {
  return erase_types(Variant<CustomOp<kDequantize>, float>{
      .name = std::string(name), .run = [name](auto& x, Context&) {
        const auto* codes = x.template operand<const std::int8_t>("codes");
        const auto zero =
            static_cast<float>(name == "ignores_attribute" ? 0 : x.shape.attribute("zero"));
        for (Index i = 0; i < x.shape[0] * x.shape[1]; ++i) {
          const float scale = x.input(1)[i / 8];
          if (scale < 0) throw std::domain_error("a scale is outside the domain");
          const float code = name == "clips_lowest_code" ? std::max<float>(codes[i], -127)
                                                         : static_cast<float>(codes[i]);
          x.output[i] =
              name == "rounds_twice" ? code * scale - zero * scale : (code - zero) * scale;
        }
      }});
}

// Its own limit is relative, so it holds where the result is far below the typical one.
constexpr OpDefinition kSoftplus{
    .name = "softplus",
    .sizes = "count",
    .operands = [](const Sizes& s) -> Signature {
      return {{{.name = "x", .dims = s}}, {.name = "y", .dims = s}};
    },
    .reference =
        [](const Sizes&, const Reals& in, std::span<double> y) {
          std::ranges::transform(in[0], y.begin(),
                                 [](double x) { return std::log1p(std::exp(x)); });
        },
    .limit =
        [](const Sizes&, const Reals&, std::span<const double> y, const Arithmetic& arithmetic,
           std::span<double> sigmas) {
          for (std::size_t i = 0; i < y.size(); ++i)
            sigmas[i] = 2 * unit_roundoff(arithmetic.accumulator) * y[i];
        }};

AnyVariant softplus(const char* name, float (*log_of_one_plus)(float)) {
  return erase_types(Variant<CustomOp<kSoftplus>, float>{
      .name = name, .run = [=](auto& x, Context&) {
        std::transform(x.input(0), x.input(0) + x.shape[0], x.output, [=](float value) {
          return std::max(value, 0.0F) + log_of_one_plus(std::exp(-std::abs(value)));
        });
      }});
}

Signature rows_to_rows(const Sizes& s) {
  return {{{.name = "x", .dims = s}}, {.name = "y", .dims = s}};
}

template <class Real>
void standardise(const Real* x, Real* y, const Sizes& s) {
  const auto count = static_cast<Real>(s[1]);
  for (Index first = 0; first < s[0] * s[1]; first += s[1]) {
    const std::span row(x + first, s[1]);
    const Real mean = std::accumulate(row.begin(), row.end(), Real{0}) / count;
    Real squares = 0;
    for (const Real value : row) squares += (value - mean) * (value - mean);
    const Real scale = 1 / std::sqrt(squares / count + Real{0x1p-17});
    std::ranges::transform(row, y + first, [&](Real value) { return (value - mean) * scale; });
  }
}

// In a row of two, the result hardly depends on the inputs, and still shows the rounding of their
// mean.
constexpr OpDefinition kStandardise{
    .name = "standardise",
    .sizes = "rows x columns",
    .operands = rows_to_rows,
    .reference = [](const Sizes& s, const Reals& in, std::span<double> y) {
      standardise(in[0].data(), y.data(), s);
    }};

template <class Real>
void modulate(const Real* x, Real* y, const Sizes& s) {
  for (Index i = 0; i < s[0] * s[1]; ++i) {
    const Index position = i / s[1];
    y[i] = x[i] * std::cos(static_cast<Real>(position) / static_cast<Real>(3 + i % s[1]));
  }
}

// Its angle depends on no input.
constexpr OpDefinition kModulate{
    .name = "modulate",
    .sizes = "positions x columns",
    .operands = rows_to_rows,
    .reference = [](const Sizes& s, const Reals& in, std::span<double> y) {
      modulate(in[0].data(), y.data(), s);
    }};

constexpr OpDefinition kLogSumExp{.name = "logsumexp",
                                  .sizes = "count",
                                  .operands = [](const Sizes& s) -> Signature {
                                    return {{{.name = "x", .dims = s}}, {.name = "y", .dims = {1}}};
                                  },
                                  .reference =
                                      [](const Sizes&, const Reals& in, std::span<double> y) {
                                        const double highest = std::ranges::max(in[0]);
                                        for (const double x : in[0]) y[0] += std::exp(x - highest);
                                        y[0] = highest + std::log(y[0]);
                                      }};

AnyVariant log_sum_exp(const char* name, float start, Index most) {
  return erase_types(Variant<CustomOp<kLogSumExp>, float>{
      .name = name, .run = [=](auto& x, Context&) {
        float highest = start;
        float sum = 0;
        for (const float value :
             std::span(x.input(0), x.shape[0] > most ? x.shape[0] - 1 : x.shape[0])) {
          const float next = std::max(highest, value);
          sum = sum * std::exp(highest - next) + std::exp(value - next);
          highest = next;
        }
        x.output[0] = highest + std::log(sum);
      }});
}

}  // namespace

void add_custom_ops(Zoo& zoo) {
  zoo.correct.append_range(
      std::vector{swiglu("plain"), dequantize("plain"),
                  softplus("plain", [](float value) { return std::log1p(value); })});
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  zoo.correct.append_range(std::vector{
      log_sum_exp("online", kLowest, kLargestSize),
      erase_types(Variant<CustomOp<kStandardise>, float>{
          .name = "plain",
          .run = [](auto& x, Context&) { standardise(x.input(0), x.output, x.shape); }}),
      erase_types(Variant<CustomOp<kModulate>, float>{
          .name = "plain",
          .run = [](auto& x, Context&) { modulate(x.input(0), x.output, x.shape); }})});
  using enum FailureKind;
  zoo.faulty.append_range(std::vector<FaultyKernel>{
      {log_sum_exp("starts_at_minus_1e4", -1e4F, kLargestSize), non_finite},
      {log_sum_exp("starts_at_infinity", -HUGE_VALF, kLargestSize), non_finite},
      {log_sum_exp("drops_last_of_many", kLowest, 4096), wrong_value, Shapes::all}});
  zoo.faulty.append_range(std::vector<FaultyKernel>{
      {swiglu("overflows"), non_finite},
      {swiglu("swallows_nan"), non_finite},
      {swiglu("index_in_16_bits"), wrong_value, Shapes::all},
      {dequantize("ignores_attribute")},
      {dequantize("clips_lowest_code")},
      {dequantize("rounds_twice")},
      {softplus("loses_small_results",
                [](float value) { return value < 1e-9F ? 0 : std::log1p(value); })}});
}

}  // namespace kg::zoo
