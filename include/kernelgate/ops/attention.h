// y = softmax(q k' / sqrt(depth) + mask) v, for each head.
//
//   q and y are [batch, heads, queries, depth]; k and v are [batch, kv_heads, keys, depth].
//   Head h uses the keys and values of head h / (heads / kv_heads).
//   The mask is [queries, keys], is shared by all heads, and holds -Inf to hide a key.
//   If causal, the last query sees every key: query i sees key j where j <= i + keys - queries.
//   A query that sees no key gives zeros.
#pragma once
#include <kernelgate/variant.h>

#pragma GCC visibility push(default)
namespace kg {

// `heads` is a multiple of `kv_heads`.
struct AttentionShape {
  Index batch = 1, heads = 1, kv_heads = 1, queries = 1, keys = 1, depth = 1;
  bool causal = false, masked = false;

  // How many keys, from the first, a query can see.
  Index visible(Index query) const {
    return causal ? std::max<Index>(query + keys - queries + 1, 0) : keys;
  }
};

// The op, as a Variant names it.
struct Attention {
  using Shape = AttentionShape;

  template <class X, class, class Y>
  struct Args {
    static_assert(!std::is_integral_v<X>, "attention takes floating-point tensors");
    Args(const Shape& problem, const Binding& binding)
        : shape(problem),
          q(binding.input<X>(0)),
          k(binding.input<X>(1)),
          v(binding.input<X>(2)),
          mask(binding.input<X>(3)),
          y(static_cast<Y*>(binding.output)) {}

    const Shape& shape;
    const X *q, *k, *v;
    const X* mask;  // Null if there is none.
    Y* y;
  };

  static const Op& op();
};

}  // namespace kg
#pragma GCC visibility pop
