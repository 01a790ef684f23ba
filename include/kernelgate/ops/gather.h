// y[i, c] = table[indices[i], c], as an embedding looks up its tokens. The table is [rows,
// columns], and is a constant. Values are only converted to the output's type, so the result is
// exact.
#pragma once
#include <kernelgate/variant.h>

#pragma GCC visibility push(default)
namespace kg {

struct GatherShape {
  Index rows = 1, columns = 1;
  Index count = 1;  // Of indices, and of rows of y.
};

// The op, as a Variant names it.
struct Gather {
  using Shape = GatherShape;

  template <class, class W, class Y>
  struct Args {
    static_assert(!std::is_integral_v<W> && !std::is_integral_v<Y>,
                  "gather takes floating-point tensors");
    Args(const Shape& problem, const Binding& binding)
        : shape(problem),
          table(binding.input<W>(0)),
          indices(binding.input<std::int32_t>(1)),
          y(static_cast<Y*>(binding.output)) {}

    const Shape& shape;
    const W* table;
    const std::int32_t* indices;  // Each is below `rows`. They may repeat.
    Y* y;
  };

  static const Op& op();
};

}  // namespace kg
#pragma GCC visibility pop
