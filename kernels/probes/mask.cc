#include "kernels/probes/mask.h"

namespace kg {

MaskPattern::MaskPattern(Kind kind, Index rows, Index columns, const Random& random)
    : kind_(kind),
      rows_(rows),
      columns_(columns),
      random_(random.fork("cells")),
      length_(random.between(0, 1, divide_up(columns, 3))),
      block_(std::min(Index{4} << random.between(1, 0, 6),
                      static_cast<Index>(binade(static_cast<double>(divide_up(columns, 2)))))) {}

bool MaskPattern::hides(Index row, Index column) const {
  switch (kind_) {
    case Kind::left_padding:
      return column < columns_ - length_;
    case Kind::blocks:
      return random_.uniform(row / block_ * columns_ + column / block_) < 0.5;
    case Kind::band: {
      const Index diagonal = row + columns_ - rows_;
      return column > diagonal || column <= diagonal - length_;
    }
    case Kind::right_padding:
      return column >= length_;
    case Kind::scattered:
      return random_.uniform(row * columns_ + column) < 0.5;
    case Kind::one_left:
      return column != random_.between(row, 0, columns_ - 1);
    case Kind::all:
      break;
  }
  return true;
}

double mask_sentinel(Index choice, double largest) {
  return std::array<double, kSentinels>{-HUGE_VAL, -largest, -1e4}.at(choice);
}

}  // namespace kg
