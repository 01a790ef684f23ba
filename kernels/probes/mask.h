// The masks of real models, for softmax and attention. Kernels skip, split and tile by their
// structure.
#pragma once
#include <kernelgate/draw.h>

namespace kg {

class MaskPattern {
 public:
  enum class Kind : std::uint8_t {
    left_padding,
    blocks,
    band,
    right_padding,
    scattered,
    one_left,
    all
  };
  static constexpr Index kKinds = 7;

  MaskPattern(Kind kind, Index rows, Index columns, const Random& random);

  bool hides(Index row, Index column) const;

 private:
  Kind kind_;
  Index rows_, columns_;
  Random random_;
  Index length_;  // Of the part that padding or a band leaves.
  Index block_;
};

// What hides a score, where none may be larger than `largest`: -Inf for `choice` 0, and then the
// finite values that models use.
inline constexpr Index kSentinels = 3;
double mask_sentinel(Index choice, double largest);

}  // namespace kg
