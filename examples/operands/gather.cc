// An input of indices, and an output whose rows may be further apart than they are long.
#include <algorithm>

#include <kernelgate/kernelgate.h>

static const kg::Registration gather = kg::Variant<kg::Gather, float>{
    .name = "f32_plain", .supports = kg::padded_rows, .run = [](auto& x, auto&) {
      const kg::Index columns = x.shape.columns;
      const kg::Index stride = x.row_stride("y");
      for (kg::Index i = 0; i < x.shape.count; ++i)
        std::copy_n(x.table + x.indices[i] * columns, columns, x.y + i * stride);
    }};
