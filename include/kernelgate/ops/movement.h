// Ops that only move elements, and so are exact. All tensors share one type and quantization.
#pragma once
#include <kernelgate/loops.h>
#include <kernelgate/variant.h>

#pragma GCC visibility push(default)
namespace kg {

struct PermuteShape {
  std::vector<Index> sizes;  // Of x.
  std::vector<Index> order;  // Dimension i of y is dimension order[i] of x.
};

// In the order of y, with the steps of x and y.
std::vector<Loop> loops_of(const PermuteShape& shape);

// The op, as a Variant names it.
struct Permute {
  using Shape = PermuteShape;

  template <class X, class, class Y>
  struct Args {
    static_assert(std::is_same_v<X, Y>, "permute keeps its type");
    Args(const Shape& problem, const Binding& binding)
        : shape(problem), x(binding.input<X>(0)), y(static_cast<Y*>(binding.output)) {}

    const Shape& shape;
    const X* x;
    Y* y;
  };

  static const Op& op();
};

// Input i is [outer, widths[i]], and y is [outer, the sum of the widths].
struct ConcatShape {
  Index outer = 1;
  std::vector<Index> widths;
};

// The op, as a Variant names it.
struct Concat {
  using Shape = ConcatShape;

  template <class X, class, class Y>
  struct Args {
    static_assert(std::is_same_v<X, Y>, "concat keeps its type");
    Args(const Shape& problem, const Binding& binding)
        : shape(problem), y(static_cast<Y*>(binding.output)) {
      for (std::size_t i = 0; i < binding.inputs.size(); ++i) x.push_back(binding.input<X>(i));
    }

    const Shape& shape;
    std::vector<const X*> x;
    Y* y;
  };

  static const Op& op();
};

}  // namespace kg
#pragma GCC visibility pop
