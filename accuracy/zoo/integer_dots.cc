// int8 matmul, conv and deconv. The kernel's name chooses how it departs from the plain one.
#include <cmath>
#include <string_view>

#include "accuracy/zoo/dot_terms.h"

namespace kg::zoo {
namespace {

class Kernel {
 public:
  explicit Kernel(std::string_view name) : name_(name) {}

  Index sum(Terms terms, const Quantization& q, Index full_depth) const {
    const Index input_zero =
        is("signed_zero_point") ? static_cast<std::int8_t>(q.input_zero) : q.input_zero;
    const Index weight_zero = is("ignores_weight_zero") ? 0 : q.weight_zero;
    const bool saturates = is("saturates_pairs") || is("declared_seven_bits");
    const bool in_float = is("sums_in_float");
    Index sum = 0;
    Index weights = 0;
    for (std::size_t i = 0; i < terms.size(); i += 2) {
      Index pair = 0;
      for (const Term& term : terms.subspan(i, std::min<std::size_t>(2, terms.size() - i))) {
        pair += static_cast<Index>(term.x) * (static_cast<Index>(term.w) - weight_zero);
        weights += static_cast<Index>(term.w) - weight_zero;
      }
      sum += saturates ? std::clamp<Index>(pair, -32768, 32767) : pair;
      if (in_float) sum = static_cast<Index>(static_cast<float>(sum));
    }
    // As if each padded tap had read 0 against a weight of 1.
    if (is("pads_with_zero")) weights += full_depth - std::ssize(terms);
    if (is("drops_last_of_many") && terms.size() > 4000)
      sum -= (static_cast<Index>(terms.back().x) - input_zero) * static_cast<Index>(terms.back().w);
    return sum - input_zero * weights;
  }

  double requantize(Index sum, Index bias, const float* multipliers, Index channel,
                    const Quantization& q) const {
    if (multipliers == nullptr)
      return std::clamp<double>(static_cast<double>(sum + bias), q.lowest, q.highest);
    double multiplier = multipliers[is("first_scale_only") ? 0 : channel];
    if (is("half_precision_scale")) multiplier = round_to(bf16, multiplier);
    if (is("bias_off_by_two") && bias != 0) bias += 2;
    double steps = round(static_cast<double>(sum + bias), multiplier);
    if (is("rounds_bias_apart"))
      steps = round(static_cast<double>(sum), multiplier) +
              round(static_cast<double>(bias), multiplier);
    if (is("wraps_at_16_bits")) steps = static_cast<std::int16_t>(static_cast<Index>(steps));
    if (is("clamps_before_zero_point")) steps = std::clamp(steps, -128.0, 127.0);
    const double lowest = is("relu_at_stored_zero") ? 0 : q.lowest;
    return std::clamp<double>(steps + q.output_zero, lowest,
                              is("stops_at_254") ? std::min(q.highest, 254) : q.highest);
  }

 private:
  bool is(std::string_view name) const { return name_ == name; }

  double round(double sum, double multiplier) const {
    if (is("truncates")) return std::trunc(sum * multiplier);
    if (is("adds_half_and_truncates")) return std::trunc(sum * multiplier + 0.5);
    if (is("half_away") || is("breaks_declared_ties")) return std::round(sum * multiplier);
    if (is("in_float"))
      return std::nearbyint(static_cast<float>(sum) * static_cast<float>(multiplier));
    if (is("fixed_point")) {
      int exponent = 0;
      const double fraction = std::frexp(multiplier, &exponent);
      return std::round(std::ldexp(std::floor(sum * fraction + 0.5), exponent));
    }
    return std::nearbyint(sum * multiplier);
  }

  std::string_view name_;
};

template <class OpType, class X = std::uint8_t, class W = std::int8_t, class Y = X>
AnyVariant variant(const char* name, const Arithmetic& arithmetic = {}, Features more = {}) {
  return erase_types(Variant<OpType, X, W, Y>{
      .name = std::string("int8_") + name,
      .arithmetic = arithmetic,
      .supports = every_shape.without(strides) | more,
      .run = [kernel = Kernel(name)](auto& x, Context&) {
        const DotSizes sizes = sizes_of(x.shape);
        each_output(x.shape, x.input(), x.weights(), [&](Index o, Terms terms) {
          const Index channel = o % sizes.channels;
          x.output()[o] = from_double<Y>(kernel.requantize(
              kernel.sum(terms, x.q, sizes.weights / sizes.channels),
              x.bias != nullptr ? x.bias[channel] : 0, x.multiplier, channel, x.q));
        });
      }});
}

}  // namespace

void add_integer_dots(Zoo& zoo) {
  using std::int8_t, std::uint8_t;
  zoo.correct.insert(zoo.correct.end(),
                     {variant<MatMul>("fixed_point"),
                      variant<MatMul>("half_away", {.rounding = Rounding::half_away}),
                      variant<Conv>("in_float", {.rounding = Rounding::half_even}),
                      variant<MatMul>("declared_seven_bits", {.weight_bits = 7}),
                      variant<Deconv, int8_t>("first_scale_only", {.per_tensor_scale = true}),
                      variant<Conv, uint8_t, uint8_t>("asymmetric", {}, weight_zero_point),
                      variant<MatMul, uint8_t, int8_t, std::int32_t>("to_int32")});
  for (const char* name :
       {"saturates_pairs", "signed_zero_point", "drops_last_of_many", "first_scale_only",
        "half_precision_scale", "bias_off_by_two", "rounds_bias_apart", "wraps_at_16_bits",
        "clamps_before_zero_point", "relu_at_stored_zero", "stops_at_254", "truncates",
        "adds_half_and_truncates"}) {
    zoo.faulty.push_back({variant<MatMul>(name)});
  }
  zoo.faulty.insert(zoo.faulty.end(),
                    {{variant<Conv>("pads_with_zero")},
                     {variant<Deconv>("pads_with_zero")},
                     {variant<Conv>("saturates_pairs")},
                     {variant<MatMul>("breaks_declared_ties", {.rounding = Rounding::half_even})},
                     {variant<MatMul>("ignores_weight_zero", {}, weight_zero_point)},
                     {variant<MatMul, uint8_t, int8_t, std::int32_t>("sums_in_float")}});
}

}  // namespace kg::zoo
