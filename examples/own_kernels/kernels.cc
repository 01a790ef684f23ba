// Plain kernels. Replace this file with your own.
#include "kernels.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

namespace {

using Index = std::ptrdiff_t;

// Adds what one input pixel gives to one output pixel through one tap.
void add_tap(const float* x, const float* tap, float* y, const DeconvShape& s) {
  const Index ins = s.in_c / s.groups;
  const Index outs = s.out_c / s.groups;
  for (Index c = 0; c < s.out_c; ++c) {
    const float* w = tap + c * s.kernel_h * s.kernel_w * ins;
    y[c] += std::inner_product(w, w + ins, x + c / outs * ins, 0.0F);
  }
}

}  // namespace

void matmul_f32(const float* a, const float* b, float* c, int m, int n, int k) {
  for (Index i = 0; i < m; ++i) {
    float* row = c + i * n;
    std::fill_n(row, n, 0.0F);
    for (Index p = 0; p < k; ++p) {
      for (Index j = 0; j < n; ++j) row[j] += a[i * k + p] * b[p * n + j];
    }
  }
}

void matmul_u8s8(const std::uint8_t* a, int a_zero, const std::int8_t* b, const float* multiplier,
                 std::uint8_t* c, int c_zero, int m, int n, int k) {
  for (Index i = 0; i < m; ++i) {
    std::vector<std::int32_t> sums(n);
    for (Index p = 0; p < k; ++p) {
      for (Index j = 0; j < n; ++j) sums[j] += (a[i * k + p] - a_zero) * b[p * n + j];
    }
    for (Index j = 0; j < n; ++j) {
      const float steps = std::nearbyint(multiplier[j] * static_cast<float>(sums[j]));
      c[i * n + j] =
          static_cast<std::uint8_t>(std::clamp(steps + static_cast<float>(c_zero), 0.0F, 255.0F));
    }
  }
}

void softmax_f32(const float* x, float* y, int rows, int cols) {
  for (int row = 0; row < rows; ++row, x += cols, y += cols) {
    const float highest = *std::max_element(x, x + cols);
    std::transform(x, x + cols, y, [&](float value) { return std::exp(value - highest); });
    const float sum = std::accumulate(y, y + cols, 0.0F);
    std::transform(y, y + cols, y, [&](float value) { return value / sum; });
  }
}

void layer_norm_f32(const float* x, const float* gamma, const float* beta, float epsilon, float* y,
                    int rows, int cols) {
  for (int row = 0; row < rows; ++row, x += cols, y += cols) {
    const float mean = std::accumulate(x, x + cols, 0.0F) / static_cast<float>(cols);
    float squares = 0;
    for (int i = 0; i < cols; ++i) squares += (x[i] - mean) * (x[i] - mean);
    const float scale = 1 / std::sqrt(squares / static_cast<float>(cols) + epsilon);
    for (int i = 0; i < cols; ++i) y[i] = (x[i] - mean) * scale * gamma[i] + beta[i];
  }
}

void deconv_f32(const float* x, const float* w, const float* bias, float* y, const DeconvShape& s) {
  for (Index pixel = 0; pixel < Index{s.batch} * s.out_h * s.out_w; ++pixel)
    std::copy_n(bias, s.out_c, y + pixel * s.out_c);
  for (Index pixel = 0; pixel < Index{s.batch} * s.in_h * s.in_w; ++pixel) {
    const Index image = pixel / s.in_w / s.in_h;
    for (Index tap = 0; tap < Index{s.kernel_h} * s.kernel_w; ++tap) {
      const Index row =
          pixel / s.in_w % s.in_h * s.stride_h + tap / s.kernel_w * s.dilation_h - s.pad_h;
      const Index column = pixel % s.in_w * s.stride_w + tap % s.kernel_w * s.dilation_w - s.pad_w;
      if (row < 0 || row >= s.out_h || column < 0 || column >= s.out_w) continue;
      add_tap(x + pixel * s.in_c, w + tap * (s.in_c / s.groups),
              y + ((image * s.out_h + row) * s.out_w + column) * s.out_c, s);
    }
  }
}
