// The arithmetic of production libraries. Each passes with its true declaration, and fails without
// it.
#include <cmath>
#include <numbers>

#include <kernelgate/kernelgate.h>

#include "accuracy/zoo/plain.h"
#include "accuracy/zoo/zoo.h"

namespace kg::zoo {
namespace {

using FloatMatMul = Variant<MatMul, float>;

void split_into_bf16(const FloatMatMul::Args& x, Context&) {
  const MatMulShape& s = x.shape;
  const auto parts_of = [](const float* values, Index count) {
    std::vector<std::array<float, 2>> parts;
    for (const float value : std::span(values, count)) {
      const float high = narrowed(bf16, value);
      parts.push_back({high, narrowed(bf16, value - high)});
    }
    return parts;
  };
  const auto a = parts_of(x.a, s.m * s.k);
  const auto b = parts_of(x.b, s.k * s.n);
  for (Index i = 0; i < s.m * s.n; ++i) {
    x.c[i] = 0;
    for (Index k = 0; k < s.k; ++k) {
      const auto& left = a[i / s.n * s.k + k];
      const auto& right = b[k * s.n + i % s.n];
      x.c[i] += left[0] * right[0] + (left[0] * right[1] + left[1] * right[0]);
    }
  }
}

// One level, on matrices that are padded with zeros to even sizes.
void strassen(const FloatMatMul::Args& x, Context&) {
  const MatMulShape& s = x.shape;
  const Index rows = divide_up(s.m, 2);
  const Index columns = divide_up(s.n, 2);
  const Index depth = divide_up(s.k, 2);
  const auto a = [&](Index i, Index k) { return i < s.m && k < s.k ? x.a[i * s.k + k] : 0; };
  const auto b = [&](Index k, Index j) { return k < s.k && j < s.n ? x.b[k * s.n + j] : 0; };
  const auto store = [&](Index i, Index j, float value) {
    if (i < s.m && j < s.n) x.c[i * s.n + j] = value;
  };
  for (Index cell = 0; cell < rows * columns; ++cell) {
    const Index i = cell / columns;
    const Index j = cell % columns;
    std::array<float, 7> p{};
    for (Index k = 0; k < depth; ++k) {
      const auto [a11, a12, a21, a22] =
          std::array{a(i, k), a(i, k + depth), a(i + rows, k), a(i + rows, k + depth)};
      const auto [b11, b12, b21, b22] =
          std::array{b(k, j), b(k, j + columns), b(k + depth, j), b(k + depth, j + columns)};
      const std::array terms{(a11 + a22) * (b11 + b22), (a21 + a22) * b11,
                             a11 * (b12 - b22),         a22 * (b21 - b11),
                             (a11 + a12) * b22,         (a21 - a11) * (b11 + b12),
                             (a12 - a22) * (b21 + b22)};
      std::ranges::transform(p, terms, p.begin(), std::plus());
    }
    store(i, j, p[0] + p[3] - p[4] + p[6]);
    store(i, j + columns, p[2] + p[4]);
    store(i + rows, j, p[1] + p[3]);
    store(i + rows, j + columns, p[0] - p[1] + p[2] + p[5]);
  }
}

auto quantizing_activations(float (*to_integer)(float), bool guards_zero_blocks) {
  return [=](const FloatMatMul::Args& x, Context&) {
    const MatMulShape& s = x.shape;
    std::vector<float> a(x.a, x.a + s.m * s.k);
    for (Index row = 0; row < s.m; ++row) {
      for (Index first = 0; first < s.k; first += 32) {
        const std::span block(&a[row * s.k + first], std::min<Index>(32, s.k - first));
        float step = 0;
        for (const float value : block) step = std::max(step, std::abs(value) / 127);
        if (step == 0 && guards_zero_blocks) continue;
        for (float& value : block) value = to_integer(value / step) * step;
      }
    }
    FloatMatMul::Args decoded = x;
    decoded.a = a.data();
    multiply_rows(decoded, 0, s.m);
  };
}

auto softmax(bool scales_first, bool gives_zeros) {
  return [=](const Variant<Softmax, float>::Args& x, Context&) {
    for (Index first = 0; first < x.shape.rows * x.shape.columns; first += x.shape.columns) {
      const std::span row(x.y + first, x.shape.columns);
      std::transform(x.x + first, x.x + first + x.shape.columns, row.begin(), [=](float logit) {
        return scales_first ? logit * std::numbers::log2e_v<float> : logit;
      });
      if (gives_zeros && std::ranges::count(row, -HUGE_VALF) == x.shape.columns) {
        std::ranges::fill(row, 0);
        continue;
      }
      const float highest = std::ranges::max(row);
      float sum = 0;
      for (float& value : row) {
        value = scales_first ? std::exp2(value - highest) : std::exp(value - highest);
        sum += value;
      }
      for (float& value : row) value /= sum;
    }
  };
}

void gelu_from_f16_table(const Variant<GeluTanh, float>::Args& x, Context&) {
  std::transform(x.x, x.x + x.shape.count, x.y, [](float value) {
    if (std::abs(value) > 16) return std::max(value, 0.0F);
    const float index = narrowed(f16, value);
    return narrowed(
        f16, index / 2 * (1 + std::tanh(0.7978846F * (index + 0.044715F * index * index * index))));
  });
}

// A rounded product with a factor from 1/2 to 1, and then a rounded shift.
void multiply_in_fixed_point(const Variant<Multiply, std::uint8_t>::Args& x, Context&) {
  const Quantization& q = x.q;
  const double multiplier = double{q.input_scale} * q.weight_scale / q.output_scale;
  const double shift = std::min(2 * binade(multiplier), 1.0);
  for (Index i = 0; i < product(x.shape.c); ++i) {
    const double high =
        std::floor((x.a[i] - q.input_zero) * (x.b[i] - q.weight_zero) * multiplier / shift + 0.5);
    x.c[i] = from_double<std::uint8_t>(std::round(high * shift) + q.output_zero);
  }
}

void add_at_few_scales(const Variant<Add, std::uint8_t>::Args& x, Context&) {
  const Quantization& q = x.q;
  const auto [smaller, larger] =
      std::minmax({q.input_scale / q.output_scale, q.weight_scale / q.output_scale});
  if (smaller < 0x1p-5 || larger >= 2) throw std::invalid_argument("unsupported scales");
  for (Index i = 0; i < product(x.shape.c); ++i) {
    const double sum = (x.a[i] - q.input_zero) * double{q.input_scale} +
                       (x.b[i] - q.weight_zero) * double{q.weight_scale};
    x.c[i] = from_double<std::uint8_t>(sum / q.output_scale + q.output_zero);
  }
}

void sigmoid_in_256ths(const Variant<Sigmoid, std::uint8_t>::Args& x, Context&) {
  for (Index i = 0; i < x.shape.count; ++i)
    x.y[i] = from_double<std::uint8_t>(
        256 / (1 + std::exp((x.q.input_zero - x.x[i]) * double{x.q.input_scale})));
}

// As a correct kernel with `declared`, and as a faulty one with only `otherwise`.
template <class Typed>
void add_both(Zoo& zoo, Typed variant, const Arithmetic& declared, const Arithmetic& otherwise = {},
              FailureKind kind = FailureKind::wrong_value) {
  variant.arithmetic = declared;
  zoo.correct.push_back(erase_types(variant));
  variant.name = "undeclared_" + variant.name;
  variant.arithmetic = otherwise;
  zoo.faulty.push_back({erase_types(variant), kind});
}

}  // namespace

void add_declared_algorithms(Zoo& zoo) {
  constexpr Arithmetic kFinite{.flush_to_zero = true, .non_finite_spreads = true};
  Arithmetic in_blocks = kFinite;
  in_blocks.activations = {.bits = 8, .block = 32};
  constexpr auto kNearest = [](float value) { return std::rint(value); };

  add_both(zoo, FloatMatMul{.name = "split_bf16", .run = split_into_bf16},
           {.operands = significand_bits(16), .non_finite_unspecified = true},
           {.operands = significand_bits(21), .non_finite_unspecified = true});
  add_both(zoo, FloatMatMul{.name = "strassen", .run = strassen}, {.strassen = 1}, kFinite);
  add_both(zoo,
           FloatMatMul{.name = "int8_activations", .run = quantizing_activations(kNearest, true)},
           in_blocks, kFinite);
  add_both(zoo, Variant<Softmax, float>{.name = "scales_first", .run = softmax(true, false)},
           {.base_2_softmax = true});
  add_both(zoo, Variant<Softmax, float>{.name = "zeros_when_masked", .run = softmax(false, true)},
           {.zeros_for_masked_rows = true}, {}, FailureKind::non_finite);
  add_both(zoo, Variant<GeluTanh, float>{.name = "f16_table", .run = gelu_from_f16_table},
           {.operands = f16, .intermediates = f16});
  add_both(zoo, Variant<Add, std::uint8_t>{.name = "few_scales", .run = add_at_few_scales},
           {.smallest_multiplier = 0x1p-5, .largest_multiplier = 2}, {}, FailureKind::exception);
  add_both(zoo, Variant<Sigmoid, std::uint8_t>{.name = "in_256ths", .run = sigmoid_in_256ths},
           {.fixed_output_scale = 0x1p-8});
  add_both(zoo,
           Variant<Multiply, std::uint8_t>{.name = "rounds_twice", .run = multiply_in_fixed_point},
           {}, {.rounding = Rounding::half_even});

  zoo.faulty.push_back({erase_types(FloatMatMul{.name = "divides_zero_block",
                                                .arithmetic = in_blocks,
                                                .run = quantizing_activations(kNearest, false)}),
                        FailureKind::non_finite});
  zoo.faulty.push_back({erase_types(FloatMatMul{
      .name = "truncates_activations",
      .arithmetic = in_blocks,
      .run = quantizing_activations([](float value) { return std::trunc(value); }, true)})});
}

}  // namespace kg::zoo
