// A whole new op and one variant of it. Rotary embedding turns each pair of a head's channels by an
// angle that depends on the token and the pair.
#include <cmath>

#include <kernelgate/kernelgate.h>

namespace {

using kg::Index;

constexpr kg::OpDefinition kRotary{
    .name = "rotary",
    .sizes = "tokens x heads x pairs",
    .operands = [](const kg::Sizes& s) -> kg::Signature {
      return {.inputs = {{.name = "x", .dims = {s[0], s[1], 2 * s[2]}},
                         {.name = "angles", .dims = {s[0], s[2]}}},
              .output = {.name = "y", .dims = {s[0], s[1], 2 * s[2]}}};
    },
    .reference =
        [](const kg::Sizes& s, const kg::Reals& inputs, std::span<double> y) {
          const std::vector<double>& x = inputs[0];
          for (Index pair = 0; pair < s[0] * s[1] * s[2]; ++pair) {
            const double angle = inputs[1][pair / s[2] / s[1] * s[2] + pair % s[2]];
            y[2 * pair] = x[2 * pair] * std::cos(angle) - x[2 * pair + 1] * std::sin(angle);
            y[2 * pair + 1] = x[2 * pair] * std::sin(angle) + x[2 * pair + 1] * std::cos(angle);
          }
        }};

void rotate(const float* x, const float* angles, float* y, Index tokens, Index heads, Index pairs) {
  for (Index turn = 0; turn < tokens * pairs; ++turn) {
    const float cosine = std::cos(angles[turn]);
    const float sine = std::sin(angles[turn]);
    for (Index head = 0; head < heads; ++head) {
      const Index i = 2 * ((turn / pairs * heads + head) * pairs + turn % pairs);
      y[i] = x[i] * cosine - x[i + 1] * sine;
      y[i + 1] = x[i] * sine + x[i + 1] * cosine;
    }
  }
}

const kg::Registration kPlain = kg::Variant<kg::CustomOp<kRotary>, float>{
    .name = "f32_plain", .run = [](auto& x, auto&) {
      rotate(x.input(0), x.input(1), x.output, x.shape[0], x.shape[1], x.shape[2]);
    }};

}  // namespace
