// Floating-point matmul, conv and deconv. A recipe replaces one step of a plain kernel.
#include <cfenv>
#include <cmath>
#include <map>

#include "accuracy/zoo/dot_terms.h"
#include "accuracy/zoo/tensor_core.h"

namespace kg::zoo {
namespace {

using enum FailureKind;

// One call, for recipes that misuse memory or state. Only fp32 kernels have such recipes.
struct Call : DotSizes {
  float *x, *y;
  Context& context;
  std::function<void()> compute;
};

using Sum = std::function<float(Terms)>;

float forward(Terms terms) {
  float sum = 0;
  for (const Term& term : terms) sum += term.x * term.w;
  return sum;
}

float backward(Terms terms) { return forward(std::vector(terms.rbegin(), terms.rend())); }

struct Recipe {
  const char* name;
  Sum sum = forward;
  std::function<double(float, float, const Epilogue&)> finish =
      [](float sum, float bias, const Epilogue& epilogue) { return epilogue.activate(sum + bias); };
  std::function<void(const Call&)> wrap = [](const Call& call) { call.compute(); };
  std::function<void(ConvShape&)> distort = {};
  Arithmetic arithmetic = {};
  Features supports = every_shape.without(strides);
  Needs needs = {};
  FailureKind kind = wrong_value;  // If it is faulty.
  Shapes shapes = Shapes::cheap;
};

template <class OpType, class T, class Output = T>
AnyVariant variant(const Recipe& recipe) {
  return erase_types(Variant<OpType, T, T, Output>{
      .name = std::string(name_of(format_of<T>())) + "_" + recipe.name,
      .arithmetic = recipe.arithmetic,
      .supports = recipe.supports,
      .needs = recipe.needs,
      .run = [recipe](auto& x, Context& context) {
        auto shape = x.shape;
        if constexpr (!std::is_same_v<OpType, MatMul>) {
          if (recipe.distort) recipe.distort(shape);
        }
        const DotSizes sizes = sizes_of(shape);
        const auto compute = [&] {
          each_output(shape, x.input(), x.weights(), [&](Index o, Terms terms) {
            const auto bias =
                static_cast<float>(x.bias != nullptr ? to_double(x.bias[o % sizes.channels]) : 0);
            x.output()[o] =
                from_double<Output>(recipe.finish(recipe.sum(terms), bias, shape.epilogue));
          });
        };
        recipe.wrap({sizes, reinterpret_cast<float*>(const_cast<T*>(x.input())),
                     reinterpret_cast<float*>(x.output()), context, compute});
      }});
}

float rounded(Format format, double value) { return static_cast<float>(round_to(format, value)); }

float toward_zero(Format format, double value) {
  return static_cast<float>(
      std::isfinite(value) ? std::trunc(value / ulp(format, value)) * ulp(format, value) : value);
}

// sum = step(sum, term), in order.
template <class Step>
Sum folded(Step step) {
  return [step](Terms terms) { return std::accumulate(terms.begin(), terms.end(), 0.0F, step); };
}

Sum accumulating_in(Format format) {
  return folded([format](float sum, Term t) { return rounded(format, sum + t.x * t.w); });
}
Sum with_operands(Format format) {
  return folded(
      [format](float sum, Term t) { return sum + rounded(format, t.x) * rounded(format, t.w); });
}
Sum truncating() {
  return folded([](float sum, Term t) { return toward_zero(f32, sum + double{t.x} * t.w); });
}
Sum flushing(Format format) {
  return folded([format](float sum, Term t) {
    return std::abs(t.x) < traits(format).smallest_normal ? sum : sum + t.x * t.w;
  });
}

Sum on_tensor_core(TensorCore core, Format format, bool flushes = false) {
  return [=](Terms terms) {
    float sum = 0;
    std::vector<Stored> products;
    for (const Term& term : terms) {
      const bool is_lost = flushes && std::abs(term.x) < traits(format).smallest_normal;
      products.push_back(stored_as(format, is_lost ? 0 : term.x) * stored_as(format, term.w));
      if (products.size() < core.block && &term != &terms.back()) continue;
      sum = add_block(core, sum, products);
      products.clear();
    }
    return sum;
  };
}

Sum in_blocks(std::size_t size, Format partials = f32) {
  return [=](Terms terms) {
    float sum = 0;
    for (std::size_t i = 0; i < terms.size(); i += size)
      sum += rounded(partials, forward(terms.subspan(i, std::min(size, terms.size() - i))));
    return sum;
  };
}

Sum in_lanes(std::size_t count) {
  return [count](Terms terms) {
    std::array<float, 16> lanes{};
    for (std::size_t i = 0; i < terms.size(); ++i) lanes[i % count] += terms[i].x * terms[i].w;
    return std::accumulate(lanes.begin(), lanes.end(), 0.0F);
  };
}

float pairwise(Terms terms) {
  return terms.size() < 3
             ? forward(terms)
             : pairwise(terms.first(terms.size() / 2)) + pairwise(terms.subspan(terms.size() / 2));
}

// Leaves out the last dropped(n) of n terms.
Sum dropping(std::size_t (*dropped)(std::size_t)) {
  return [dropped](Terms terms) {
    return forward(terms.first(terms.size() - std::min(dropped(terms.size()), terms.size())));
  };
}

// Computes properly, then does something more.
template <class More>
std::function<void(const Call&)> then(More more) {
  return [more](const Call& call) {
    call.compute();
    more(call);
  };
}

void touch(const float* address) {
  [[maybe_unused]] const float value = *static_cast<const volatile float*>(address);
}

double relu_by_max(float sum, float bias, const Epilogue& epilogue) {
  return epilogue.clamps() ? std::fmin(std::fmax(sum + bias, epilogue.lowest), epilogue.highest)
                           : sum + bias;
}

void need_alignment(const Call& call) {
  if (reinterpret_cast<std::uintptr_t>(call.x) % 16 != 0) call.y[0] += 1;
}

void leak_last_input(const Call& call) {
  call.y[0] += call.inputs > call.input_channels ? 0 * call.x[call.inputs - 1] : 0;
}

std::vector<Recipe> correct_sums() {
  return {{"forward"},
          {"backward", backward},
          {"fused", folded([](float sum, Term t) { return std::fma(t.x, t.w, sum); })},
          {"pairwise", pairwise},
          {"lanes_5", in_lanes(5)},
          {"lanes_8", in_lanes(8)},
          {"lanes_16", in_lanes(16)},
          {"blocks", in_blocks(64)},
          {.name = "declared_tf32", .sum = with_operands(tf32), .arithmetic = {.operands = tf32}},
          {.name = "declared_truncation", .sum = truncating(), .arithmetic = {.truncating = true}},
          {.name = "declared_flush", .sum = flushing(f32), .arithmetic = {.flush_to_zero = true}},
          {.name = "declared_nan_loss",
           .finish = relu_by_max,
           .arithmetic = {.non_finite_unspecified = true}},
          {.name = "declared_nan_spread",
           .wrap = then(leak_last_input),
           .arithmetic = {.non_finite_spreads = true}},
          {.name = "declared_needs",
           .wrap = then([](const Call& c) { need_alignment(c), touch(c.x + c.inputs + 3); }),
           .needs = {16, 16}}};
}

std::vector<Recipe> faulty_sums() {
  return {
      {"drops_tail", dropping([](std::size_t n) { return n > 8 ? n % 8 : 0; })},
      {.name = "drops_one_of_many",
       .sum = dropping([](std::size_t n) -> std::size_t { return n > 8000 ? 1 : 0; }),
       .shapes = Shapes::all},
      {"counts_overlap_twice",
       [](Terms terms) {
         return forward(terms) + (terms.size() % 16 == 15 ? forward(terms.last(1)) : 0);
       }},
      {"silent_tf32", with_operands(tf32)},
      {"silent_flush", flushing(f32)},
      {.name = "swallows_nan",
       .sum = folded([](float sum, Term t) { return t.x > 0 || t.x < 0 ? sum + t.x * t.w : sum; }),
       .kind = non_finite}};
}

std::vector<Recipe> faulty_arithmetic() {
  return {
      {"silent_bf16", with_operands(bf16)},
      {"two_bf16_halves", folded([](float sum, Term t) {
         return sum + (rounded(bf16, t.x) + rounded(bf16, t.x - rounded(bf16, t.x))) * t.w;
       })},
      {"silent_truncation", truncating()},
      {"tf32_accumulator", accumulating_in(tf32)},
      {"prunes_small_terms", folded([](float sum, Term t) {
         return std::abs(t.x * t.w) < 1e-12F ? sum : sum + t.x * t.w;
       })},
      {.name = "clips_infinity",
       .sum = [](Terms terms) { return std::clamp(forward(terms), -3e38F, 3e38F); },
       .kind = non_finite},
      {"starts_from_epsilon", [](Terms terms) { return 1e-20F + forward(terms); }},
      {"limits_inputs", folded([](float sum, Term t) {
         return sum + (std::isfinite(t.x) ? std::clamp(t.x, -6e4F, 6e4F) : t.x) * t.w;
       })},
      {"scaled_slightly", [](Terms terms) { return forward(terms) * (1 + 0x1p-18F); }},
      {.name = "drops_bias",
       .finish = [](float sum, float, const Epilogue& e) { return e.activate(sum); }},
      {.name = "bias_after_activation",
       .finish = [](float sum, float bias, const Epilogue& e) { return e.activate(sum) + bias; }},
      {.name = "bias_in_f16",
       .finish = [](float sum, float bias,
                    const Epilogue& e) { return e.activate(sum + rounded(f16, bias)); }},
      {.name = "relu_swallows_nan", .finish = relu_by_max, .kind = non_finite},
      {.name = "no_upper_clamp",
       .finish = [](float sum, float bias,
                    const Epilogue& e) { return std::max(sum + bias, e.lowest); }},
      {.name = "ignores_strides", .supports = every_shape, .kind = out_of_bounds}};
}

void cache_by_address(const Call& call) {
  static std::map<std::tuple<float*, Index, Index>, std::vector<float>> results;
  const auto [entry, added] = results.try_emplace({call.x, call.inputs, call.outputs});
  if (added) call.compute();
  if (added) entry->second.assign(call.y, call.y + call.outputs);
  std::ranges::copy(entry->second, call.y);
}

void add_to_output(const Call& call) {
  const std::vector<float> before(call.y, call.y + call.outputs);
  call.compute();
  for (Index i = 0; i < call.outputs; ++i) call.y[i] += 0 * before[i];
}

// Leaves the outputs from first(call) on as they were.
std::function<void(const Call&)> unwritten_from(Index (*first)(const Call&)) {
  return [first](const Call& call) {
    const std::vector<float> before(call.y + first(call), call.y + call.outputs);
    call.compute();
    std::ranges::copy(before, call.y + first(call));
  };
}

std::vector<Recipe> faulty_memory() {
  return {
      {.name = "skips_last_element",
       .wrap =
           unwritten_from([](const Call& c) { return c.outputs - (c.channels % 16 == 9 ? 1 : 0); }),
       .kind = unwritten_output},
      {.name = "stops_at_row_65536",
       .wrap =
           unwritten_from([](const Call& c) { return std::min(c.outputs, 65536 * c.channels); }),
       .kind = unwritten_output,
       .shapes = Shapes::all},
      {.name = "threads_lose_remainder",
       .wrap = unwritten_from(
           [](const Call& c) { return c.outputs - c.outputs % c.context.threads(); }),
       .kind = non_finite},
      {.name = "reads_output", .wrap = add_to_output, .kind = unwritten_output},
      {.name = "writes_past_end",
       .wrap =
           then([](const Call& c) { std::fill_n(c.y + c.outputs, c.outputs % 4 == 3 ? 1 : 0, 0); }),
       .kind = crash},
      {.name = "leaks_next_row", .wrap = then(leak_last_input), .kind = non_finite}};
}

void change_rounding_mode_of_helpers(const Call& call) {
  call.context.parallel_for(call.context.threads(), [](Index, int thread) {
    if (thread > 0) std::fesetround(FE_TOWARDZERO);
  });
}

std::vector<Recipe> faulty_state() {
  return {{.name = "writes_before_start",
           .wrap = then([](const Call& c) { c.y[-1] = 0; }),
           .kind = crash},
          {.name = "reads_past_end",
           .wrap = then([](const Call& c) { touch(c.x + c.inputs); }),
           .kind = crash},
          {.name = "reads_before_start",
           .wrap = then([](const Call& c) { touch(c.x - 1); }),
           .kind = crash},
          {.name = "assumes_alignment", .wrap = then(need_alignment)},
          {.name = "changes_input",
           .wrap = then([](const Call& c) { c.x[c.inputs / 2] = 0; }),
           .kind = input_modified},
          {.name = "changes_rounding_mode",
           .wrap = then([](const Call&) { std::fesetround(FE_TOWARDZERO); }),
           .kind = fp_state},
          {.name = "changes_rounding_mode_of_a_helper",
           .wrap = then(change_rounding_mode_of_helpers),
           .kind = fp_state},
          {.name = "caches_by_address", .wrap = cache_by_address, .kind = stale_state},
          {.name = "varies_between_calls",
           .wrap = then([](const Call& c) {
             static int calls = 0;
             if (++calls % 2 == 0 && std::isnormal(c.y[0]) && c.y[0] != std::round(c.y[0]))
               c.y[0] = std::nextafter(c.y[0], 0.0F);
           }),
           .kind = nondeterministic},
          {.name = "trusts_workspace",
           .wrap = then([](const Call& c) { c.y[0] += *c.context.workspace<float>(1); }),
           .kind = unwritten_output},
          {.name = "trusts_malloc",
           .wrap = then([](const Call& c) {
             const auto scratch = std::make_unique_for_overwrite<float[]>(100'000);
             // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign)
             c.y[0] += *static_cast<volatile float*>(&scratch[50'000]);
           }),
           .kind = unwritten_output},
          {.name = "overruns_workspace",
           .wrap = then([](const Call& c) { c.context.workspace<float>(5)[5] = 1; }),
           .kind = out_of_bounds},
          {.name = "throws_on_one_column",
           .wrap = then([](const Call& c) { std::ignore = std::vector<int>(c.channels).at(1); }),
           .kind = exception}};
}

std::vector<Recipe> faulty_geometry() {
  return {
      {.name = "ignores_dilation", .distort = [](ConvShape& s) { s.w.dilation = 1; }},
      {.name = "swaps_strides", .distort = [](ConvShape& s) { std::swap(s.h.stride, s.w.stride); }},
      {.name = "centres_padding",
       .distort = [](ConvShape& s) { s.h.pad = s.total_padding(s.h) / 2; }},
      {.name = "caps_padding",
       .distort = [](ConvShape& s) { s.w.pad = std::min(s.w.pad, s.w.extent() - 1); }},
      {.name = "shifts_even_kernels",
       .distort = [](ConvShape& s) { s.w.pad += s.w.kernel == 4 && s.w.stride == 3 ? 1 : 0; }},
      {.name = "ignores_depth_padding", .distort = [](ConvShape& s) { s.d.pad = 0; }}};
}

auto rounding_before_bias(Format format) {
  return [format](float sum, float bias, const Epilogue& epilogue) {
    return epilogue.activate(rounded(format, sum) + bias);
  };
}

// As cuBLASLt does on small, odd shapes.
Recipe declared_late_bias(Format format) {
  return {.name = "declared_late_bias",
          .sum = on_tensor_core(kHopper, format),
          .finish = rounding_before_bias(format),
          .arithmetic = {.truncating = true, .intermediates = format}};
}

std::vector<Recipe> faulty_narrow(Format format) {
  return {
      {"narrow_accumulator", accumulating_in(format)},
      {"narrow_partial_sums", in_blocks(256, format)},
      {"silent_flush", flushing(format)},
      {.name = "truncates_output",
       .finish = [=](float sum, float bias,
                     const Epilogue& e) { return toward_zero(format, e.activate(sum + bias)); }},
      {.name = "rounds_before_bias", .finish = rounding_before_bias(format)}};
}

// With fp32 output, which shows every bit of the sum.
template <class T>
void add_tensor_cores(Zoo& zoo) {
  const Format format = format_of<T>();
  const auto matmul = [](const char* name, const Sum& sum, bool truncating) {
    return variant<MatMul, T, float>(
        {.name = name, .sum = sum, .arithmetic = {.truncating = truncating}});
  };
  zoo.correct.push_back(matmul("hopper", on_tensor_core(kHopper, format), true));
  zoo.correct.push_back(matmul("ampere", on_tensor_core(kAmpere, format), true));
  zoo.faulty.push_back({matmul("silent_tensor_core", on_tensor_core(kAmpere, format), false)});
  zoo.faulty.push_back({matmul("hopper_flushing", on_tensor_core(kHopper, format, true), true)});
  zoo.faulty.push_back({matmul("tensor_core_of_14_bits", on_tensor_core({16, 14}, format), true)});
}

template <class T, class... OpTypes>
void add(std::vector<AnyVariant>& variants, const std::vector<Recipe>& recipes) {
  for (const Recipe& recipe : recipes) (variants.push_back(variant<OpTypes, T>(recipe)), ...);
}

template <class T, class... OpTypes>
void add(std::vector<FaultyKernel>& kernels, const std::vector<Recipe>& recipes) {
  for (const Recipe& recipe : recipes)
    (kernels.push_back({variant<OpTypes, T>(recipe), recipe.kind, recipe.shapes}), ...);
}

}  // namespace

void add_float_dots(Zoo& zoo) {
  add<float, MatMul>(zoo.correct, correct_sums());
  add<float, Conv, Deconv>(zoo.correct, {{"forward"}});
  add<BFloat16, MatMul>(zoo.correct, {{"lanes", in_lanes(8)}});
  add<Half, MatMul>(zoo.correct, {{"forward"},
                                  {"backward", backward},
                                  {"lanes_8", in_lanes(8)},
                                  {.name = "declared_partials",
                                   .sum = in_blocks(256, f16),
                                   .arithmetic = {.intermediates = f16}}});
  AnyVariant narrow = variant<MatMul, Half>({.name = "declared_accumulator",
                                             .sum = accumulating_in(f16),
                                             .arithmetic = {.accumulator = f16}});
  zoo.faulty.push_back({narrow});  // On long sums it stalls.
  narrow.takes = {at_most("k", 1024)};
  zoo.correct.push_back(narrow);
  add<Half, MatMul>(zoo.correct, {declared_late_bias(f16)});
  add<BFloat16, MatMul>(zoo.correct, {declared_late_bias(bf16)});
  add_tensor_cores<Half>(zoo);
  add_tensor_cores<BFloat16>(zoo);

  add<float, MatMul, Conv, Deconv>(zoo.faulty, faulty_sums());
  add<float, MatMul, Conv>(zoo.faulty, faulty_memory());
  add<float, MatMul>(zoo.faulty, faulty_arithmetic());
  add<float, MatMul>(zoo.faulty, faulty_state());
  add<float, Conv, Deconv>(zoo.faulty, faulty_geometry());
  add<Half, MatMul>(zoo.faulty, faulty_narrow(f16));
  add<BFloat16, MatMul>(zoo.faulty, faulty_narrow(bf16));
}

}  // namespace kg::zoo
