// Rearranging values. Everything here throws InputError.
#pragma once
#include <kernelgate/broadcast.h>

#include "models/value.h"

namespace kg::model {

Dims dense_steps(const Dims& dims);

// Element i of the result is x[first + the sum of i's coordinates times `steps`].
Value strided(const Value& x, Dims dims, const Dims& steps, Index first = 0);
// Axis i of the result is axis order[i] of x.
Value transposed(const Value& x, const Dims& order);
// With the one axis at another place, and the others in their order.
Value with_axis_moved(const Value& x, Index from, Index to);
Value reshaped(Value x, Dims dims);

// By NumPy's rules.
Value expanded(const Value& x, const Dims& dims);

// Along `axis`, the slices at `indices`. An index of -1 gives `fill`.
Value picked(const Value& x, Index axis, const Dims& indices, double fill = 0);

// combine(a, b) for each pair of elements, with broadcasting.
template <class Combine>
Value zipped(const Value& a, const Value& b, Combine combine) {
  Value result = expanded(a, broadcast(a.dims, b.dims));
  const Value other = expanded(b, result.dims);
  std::ranges::transform(result.values, other.values, result.values.begin(), combine);
  return result;
}

}  // namespace kg::model
