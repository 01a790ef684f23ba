// Kernels that declare a sum in fp16. That excuses its rounding, but neither a stall nor an
// overflow.
#include <cmath>

#include <kernelgate/ops/pool.h>
#include <kernelgate/ops/row_ops.h>

#include "accuracy/zoo/plain.h"
#include "accuracy/zoo/zoo.h"

namespace kg::zoo {
namespace {

AnyVariant mean_in_f16(const char* name, double largest_input, std::vector<SizeRule> takes) {
  return erase_types(Variant<Pool, Half>{
      .name = name,
      .arithmetic = {.accumulator = f16, .largest_input = largest_input},
      .supports = averages,
      .takes = std::move(takes),
      .rejects = [](const PoolShape& s) { return s.kind == PoolKind::avg ? nullptr : "avg only"; },
      .run =
          [](auto& x, Context&) {
            const PoolShape& s = x.shape;
            for (Index i = 0; i < outputs_of(s); ++i) {
              float sum = 0;
              float count = 0;
              each_window_input(s, i / s.in_channels, [&](Index, Index pixel) {
                sum = narrowed(f16, sum + widened(x.x[pixel * s.in_channels + i % s.in_channels]));
                ++count;
              });
              x.y[i] = from_double<Half>(sum / count);
            }
          }});
}

AnyVariant softmax_in_f16(const char* name, std::vector<SizeRule> takes) {
  return erase_types(Variant<Softmax, Half>{
      .name = name,
      .arithmetic = {.accumulator = f16},
      .takes = std::move(takes),
      .run = [](auto& x, Context&) {
        std::vector<float> row(x.shape.columns);
        for (Index first = 0; first < x.shape.rows * x.shape.columns; first += x.shape.columns) {
          std::transform(x.x + first, x.x + first + x.shape.columns, row.begin(), widened<Half>);
          const float highest = std::ranges::max(row);
          float sum = 0;
          for (float& value : row) {
            value = std::exp(value - highest);
            sum = narrowed(f16, sum + value);
          }
          std::ranges::transform(row, x.y + first,
                                 [sum](float value) { return from_double<Half>(value / sum); });
        }
      }});
}

AnyVariant rms_norm_in_f16(const char* name, double largest_input) {
  return erase_types(Variant<RmsNorm, Half>{
      .name = name,
      .arithmetic = {.intermediates = f16, .largest_input = largest_input},
      .run = [](auto& x, Context&) {
        const Index columns = x.shape.columns;
        for (Index first = 0; first < x.shape.rows * columns; first += columns) {
          float squares = 0;
          for (Index c = 0; c < columns; ++c) {
            const float square = widened(x.x[first + c]) * widened(x.x[first + c]);
            squares += square < 1 ? square : narrowed(f16, square);
          }
          const float scale =
              1 / std::sqrt(squares / static_cast<float>(columns) + x.shape.epsilon);
          for (Index c = 0; c < columns; ++c)
            x.y[first + c] =
                from_double<Half>(widened(x.x[first + c]) * scale * widened(x.gamma[c]));
        }
      }});
}

}  // namespace

void add_narrow_sums(Zoo& zoo) {
  const std::vector small_windows{at_most("kh", 16), at_most("kw", 16)};
  zoo.correct.append_range(
      std::vector{mean_in_f16("f16_sum_within_its_reach", 128, small_windows),
                  softmax_in_f16("f16_sum_within_its_reach", {at_most("columns", 256)}),
                  rms_norm_in_f16("f16_squares_within_their_range", 255)});
  zoo.faulty.append_range(std::vector<FaultyKernel>{
      {mean_in_f16("f16_sum_stalls", 8, {})},
      {mean_in_f16("f16_sum_overflows", kNoBound, small_windows), FailureKind::non_finite},
      {softmax_in_f16("f16_sum_stalls", {})},
      {rms_norm_in_f16("f16_squares_overflow", kNoBound)}});
}

}  // namespace kg::zoo
