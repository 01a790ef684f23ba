// Ops on each element alone, or on each pair of elements with NumPy's broadcasting. An integer
// tensor holds real = scale * (stored - zero point): the input's, for `b` the weights', and the
// output's.
#pragma once
#include <kernelgate/loops.h>
#include <kernelgate/variant.h>

#pragma GCC visibility push(default)
namespace kg {

// The three conversions all give y = x, and differ in their types.
enum class UnaryKind : std::uint8_t {
  relu,
  sigmoid,
  tanh,
  silu,
  gelu,
  gelu_tanh,
  quantize,
  dequantize,
  requantize
};
constexpr auto names_of(UnaryKind) {
  return std::array{"relu",      "sigmoid",  "tanh",       "silu",      "gelu",
                    "gelu_tanh", "quantize", "dequantize", "requantize"};
}

// Only the number of elements matters.
struct UnaryShape {
  Index count = 1;
};

// What UnaryOp::op returns.
const Op& unary_op(UnaryKind kind);

// The ops named below it.
template <UnaryKind kKind>
struct UnaryOp {
  using Shape = UnaryShape;

  template <class X, class, class Y>
  struct Args {
    Args(const Shape& problem, const Binding& binding)
        : shape(problem),
          x(binding.input<X>(0)),
          y(static_cast<Y*>(binding.output)),
          q(binding.quantization) {}

    const Shape& shape;
    const X* x;
    Y* y;
    Quantization q;
  };

  static const Op& op() { return unary_op(kKind); }
};

using Relu = UnaryOp<UnaryKind::relu>;
using Sigmoid = UnaryOp<UnaryKind::sigmoid>;
using Tanh = UnaryOp<UnaryKind::tanh>;
using Silu = UnaryOp<UnaryKind::silu>;
using Gelu = UnaryOp<UnaryKind::gelu>;
using GeluTanh = UnaryOp<UnaryKind::gelu_tanh>;
using Quantize = UnaryOp<UnaryKind::quantize>;
using Dequantize = UnaryOp<UnaryKind::dequantize>;
using Requantize = UnaryOp<UnaryKind::requantize>;

struct BinaryShape {
  std::vector<Index> a, b, c;  // Of equal rank; a size of 1 broadcasts.
};

// In the order of c, with the steps of a and b.
std::vector<Loop> loops_of(const BinaryShape& shape);

// The ops Add and Multiply: c = a + b, and c = a * b.
template <bool kMultiplies>
struct BinaryOp {
  using Shape = BinaryShape;

  template <class A, class B, class C>
  struct Args {
    Args(const Shape& problem, const Binding& binding)
        : shape(problem),
          a(binding.input<A>(0)),
          b(binding.input<B>(1)),
          c(static_cast<C*>(binding.output)),
          q(binding.quantization) {}

    const Shape& shape;
    const A* a;
    const B* b;
    C* c;
    Quantization q;
  };

  static const Op& op();
};

using Add = BinaryOp<false>;
using Multiply = BinaryOp<true>;

}  // namespace kg
#pragma GCC visibility pop
