// Two outputs. Where a shape says `inplace`, y is the memory of x, and sum that of residual.
#include <cmath>

#include <kernelgate/kernelgate.h>

static const kg::Registration add_rms_norm = kg::Variant<kg::AddRmsNorm, float>{
    .name = "f32_plain", .supports = kg::in_place, .run = [](auto& x, auto&) {
      const kg::Index columns = x.shape.columns;
      for (kg::Index row = 0; row < x.shape.rows; ++row) {
        const kg::Index first = row * columns;
        float* sum = x.sum + first;
        float squares = 0;
        for (kg::Index c = 0; c < columns; ++c) {
          sum[c] = x.x[first + c] + x.residual[first + c];
          squares += sum[c] * sum[c];
        }
        const float scale = 1 / std::sqrt(squares / static_cast<float>(columns) + x.shape.epsilon);
        for (kg::Index c = 0; c < columns; ++c) x.y[first + c] = sum[c] * scale * x.gamma[c];
      }
    }};
