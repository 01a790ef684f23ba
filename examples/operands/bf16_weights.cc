// bf16 weights under fp32 activations. Its precision is listed as bf16.
#include <bit>

#include <kernelgate/kernelgate.h>

static float widened(kg::BFloat16 value) {
  return std::bit_cast<float>(std::uint32_t{value.bits} << 16U);
}

static const kg::Registration matmul = kg::Variant<kg::MatMul, float, kg::BFloat16, float>{
    .name = "narrow_weights", .run = [](auto& x, auto&) {
      const kg::Index n = x.shape.n;
      const kg::Index k = x.shape.k;
      for (kg::Index i = 0; i < x.shape.m * n; ++i) {
        float sum = 0;
        for (kg::Index p = 0; p < k; ++p) sum += x.a[i / n * k + p] * widened(x.b[p * n + i % n]);
        x.c[i] = sum;
      }
    }};
