#include "kernels/probes/magnitudes.h"

namespace kg {

double Draw::magnitude(std::size_t which, int farthest) const {
  const Format output = signature.output.format;
  const double highest =
      std::min(largest(which), is_integer(output) ? kNoBound : traits(output).highest);
  const int top = std::min(std::ilogb(highest / 4), farthest);
  if (round == 0) return std::ldexp(1.0, top);
  // Subnormals have a probe of their own.
  constexpr int kLowestInF16 = -8;
  int bottom = uses_f16(numerics) ? kLowestInF16 : -farthest;
  if (computes_in_f16(numerics.arithmetic)) bottom = 0;
  return std::ldexp(1.0, static_cast<int>(random.fork("magnitude").between(0, bottom, top)));
}

}  // namespace kg
