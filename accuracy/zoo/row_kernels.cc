// Softmax and the norms. The kernel's name chooses how it departs from the plain one.
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <string_view>

#include <kernelgate/ops/row_ops.h>

#include "accuracy/zoo/zoo.h"

namespace kg::zoo {
namespace {

using Row = std::vector<float>;

class Kernel {
 public:
  explicit Kernel(std::string_view name) : name_(name) {}

  void softmax(Row& x) const {
    const std::size_t whole = x.size() / 8 * 8;
    float highest = is("max_starts_at_zero") ? 0 : -HUGE_VALF;
    for (const float value :
         std::span(x).first(is("max_skips_tail") && whole > 0 ? whole : x.size()))
      highest = std::fmax(highest, value);
    if (is("no_max")) highest = 0;
    if (is("wide_row_starts_masked") && x.size() > 1024 &&
        std::count(x.begin(), x.begin() + 512, -HUGE_VALF) == 512)
      highest = NAN;
    if (is("max_starts_at_minus_1e9")) highest = std::max(highest, -1e9F);
    const float streamed = is("online") || is("online_from_infinity") ? online_sum(x) : 0;
    for (float& value : x) value = exp(value - highest);
    float total = streamed != 0 ? streamed : sum(x);
    if (is("counts_tail_twice") && x.size() > 1000 && whole != x.size()) total += x.back();
    if (is("pads_sum_with_zeros") && whole != x.size()) total += std::exp(-highest);
    if (is("epsilon_in_sum")) total += 1e-5F;
    const float inverse = is("rough_reciprocal") ? narrow(1 / total) : 1 / total;
    const bool multiplies = is("lanes") || is("rough_reciprocal");
    for (float& value : x) value = multiplies ? value * inverse : value / total;
  }

  void norm(Row& x, bool centres, float epsilon) const {
    const auto count = static_cast<float>(x.size());
    if (is("silent_flush"))
      std::ranges::replace_if(
          x, [](float value) { return std::fpclassify(value) == FP_SUBNORMAL; }, 0);
    float mean = centres || is("subtracts_mean") ? sum(x) / count : 0;
    if (is("narrow_mean")) mean = narrow(mean);
    Row squares = x;
    const float centre = is("one_pass") ? 0 : mean;
    for (float& value : squares) value = (value - centre) * (value - centre);
    if (is("variance_skips_last") && x.size() > 1000) squares.back() = 0;
    float variance = sum(squares) / (is("unbiased_variance") && count > 1000 ? count - 1 : count);
    if (is("one_pass")) variance = std::fmax(variance - mean * mean, 0.0F) + 0 * mean;
    if (is("welford")) std::tie(mean, variance) = welford(x);

    float scale = 1 / std::sqrt(variance + (is("fixed_epsilon") ? 1e-5F : epsilon));
    if (is("epsilon_outside_root")) scale = 1 / (std::sqrt(variance) + epsilon);
    if (is("epsilon_as_floor")) scale = 1 / std::sqrt(std::max(variance, epsilon));
    if (is("rough_rsqrt") || is("declared_rough_rsqrt")) scale = narrow(scale);
    const bool folds = is("folds_mean");
    for (float& value : x) value = folds ? value * scale - mean * scale : (value - mean) * scale;
  }

 private:
  bool is(std::string_view name) const { return name_ == name; }
  static float narrow(float value) { return static_cast<float>(round_to(tf32, value)); }

  float exp(float power) const {
    if (is("swallows_nan")) power = std::fmax(power, -200.0F);
    if (is("clamps_exponent")) power = std::max(power, -50.0F);
    if (is("base_two")) return std::exp2(power * std::numbers::log2e_v<float>);
    return is("rough_exp") || is("declared_rough_exp") ? narrow(std::exp(power)) : std::exp(power);
  }

  float sum(const Row& terms) const {
    const std::size_t count = is("lanes") ? 16 : 1;
    const bool narrows = is("narrow_sum");
    std::array<float, 16> lanes{};
    for (std::size_t i = 0; i < terms.size(); ++i) {
      float& lane = lanes[i % count];
      lane = narrows ? narrow(lane + terms[i]) : lane + terms[i];
    }
    return std::accumulate(lanes.begin(), lanes.end(), 0.0F);
  }

  float online_sum(const Row& x) const {
    float highest = is("online") ? std::numeric_limits<float>::lowest() : -HUGE_VALF;
    float total = 0;
    for (const float value : x) {
      const float next = std::fmax(highest, value);
      total = total * std::exp(highest - next) + std::exp(value - next);
      highest = next;
    }
    return total;
  }

  static std::pair<float, float> welford(const Row& x) {
    float mean = 0;
    float squares = 0;
    float count = 0;
    for (const float value : x) {
      const float step = value - mean;
      mean += step / ++count;
      squares += step * (value - mean);
    }
    return {mean, squares / count};
  }

  std::string_view name_;
};

template <class OpType, class T = float>
AnyVariant variant(const char* name, const Arithmetic& arithmetic = {}) {
  return erase_types(Variant<OpType, T>{
      .name = std::string(name_of(format_of<T>())) + "_" + name,
      .arithmetic = arithmetic,
      .run = [kernel = Kernel(name)](auto& x, Context&) {
        Row row(x.shape.columns);
        for (Index first = 0; first < x.shape.rows * x.shape.columns; first += x.shape.columns) {
          for (Index c = 0; c < x.shape.columns; ++c)
            row[c] = static_cast<float>(to_double(x.x[first + c]));
          x.gamma == nullptr ? kernel.softmax(row)
                             : kernel.norm(row, x.beta != nullptr, x.shape.epsilon);
          for (Index c = 0; c < x.shape.columns; ++c) {
            if (x.gamma != nullptr) row[c] *= static_cast<float>(to_double(x.gamma[c]));
            if (x.beta != nullptr) row[c] += static_cast<float>(to_double(x.beta[c]));
            x.y[first + c] = from_double<T>(row[c]);
          }
        }
      }});
}

template <class OpType>
void add(std::vector<AnyVariant>& variants, std::initializer_list<const char*> names) {
  for (const char* name : names) variants.push_back(variant<OpType>(name));
}

template <class OpType, class T = float>
void add_faulty(Zoo& zoo, FailureKind kind, std::initializer_list<const char*> names) {
  for (const char* name : names) zoo.faulty.push_back({variant<OpType, T>(name), kind});
}

}  // namespace

void add_row_ops(Zoo& zoo) {
  add<Softmax>(zoo.correct, {"plain", "lanes", "online", "base_two"});
  add<LayerNorm>(zoo.correct, {"plain", "lanes", "welford", "folds_mean"});
  add<RmsNorm>(zoo.correct, {"plain", "lanes"});
  zoo.correct.insert(zoo.correct.end(),
                     {variant<Softmax, Half>("plain"), variant<LayerNorm, BFloat16>("plain"),
                      variant<LayerNorm, Half>("lanes"),
                      variant<Softmax>("declared_rough_exp", {.function_error = 0x1p-11}),
                      variant<RmsNorm>("declared_rough_rsqrt", {.function_error = 0x1p-11})});

  using enum FailureKind;
  add_faulty<Softmax>(zoo, non_finite,
                      {"no_max", "max_starts_at_zero", "max_skips_tail", "online_from_infinity",
                       "swallows_nan", "max_starts_at_minus_1e9"});
  zoo.faulty.push_back(
      {variant<Softmax>("wide_row_starts_masked", {.non_finite_unspecified = true}), non_finite});
  add_faulty<Softmax>(zoo, wrong_value,
                      {"counts_tail_twice", "pads_sum_with_zeros", "epsilon_in_sum",
                       "rough_reciprocal", "rough_exp", "clamps_exponent", "narrow_sum"});
  add_faulty<LayerNorm>(
      zoo, wrong_value,
      {"one_pass", "unbiased_variance", "variance_skips_last", "narrow_mean", "narrow_sum",
       "fixed_epsilon", "epsilon_outside_root", "rough_rsqrt", "silent_flush"});
  add_faulty<RmsNorm>(
      zoo, wrong_value,
      {"subtracts_mean", "unbiased_variance", "epsilon_as_floor", "rough_rsqrt", "silent_flush"});
  add_faulty<Softmax, Half>(zoo, wrong_value, {"narrow_sum"});
  add_faulty<LayerNorm, Half>(zoo, wrong_value, {"one_pass"});
}

}  // namespace kg::zoo
