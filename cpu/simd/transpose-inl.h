// Transposing a matrix of any element size. Highway includes this once per instruction set.
#if defined(KG_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KG_TRANSPOSE_INL_H
#undef KG_TRANSPOSE_INL_H
#else
#define KG_TRANSPOSE_INL_H
#endif

#include "cpu/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {

// Interleaving the upper half of the rows with the lower, log2(side) times, transposes a square.
template <int kSide, class T>
HWY_INLINE void transpose_square(const T* from, Index from_pitch, T* to, Index to_pitch) {
  const hn::CappedTag<hwy::UnsignedFromSize<sizeof(T)>, kSide> tag;
  hn::Vec<decltype(tag)> rows[kSide];
  KG_UNROLL for (int i = 0; i < kSide; ++i) rows[i] = load_lanes(tag, from + i * from_pitch, kSide);
  KG_UNROLL for (int width = 1; width < kSide; width *= 2) {
    hn::Vec<decltype(tag)> mixed[kSide];
    KG_UNROLL for (int i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = hn::InterleaveWholeLower(tag, rows[i], rows[i + kSide / 2]);
      mixed[2 * i + 1] = hn::InterleaveWholeUpper(tag, rows[i], rows[i + kSide / 2]);
    }
    KG_UNROLL for (int i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
  KG_UNROLL for (int i = 0; i < kSide; ++i) store_lanes(rows[i], tag, to + i * to_pitch, kSide);
}

// to[column, row] = from[row, column]. The last square of each side overlaps the one before it.
template <class T, int kSide = std::min<int>(16, kLanes * 4 / sizeof(T))>
void transpose(const T* from, Index from_pitch, T* to, Index to_pitch, Index rows, Index columns) {
  if constexpr (kSide > 1) {
    if (std::min(rows, columns) < kSide)
      return transpose<T, (kSide > 4 ? 4 : 1)>(from, from_pitch, to, to_pitch, rows, columns);
  }
  // In blocks, so that the lines of both sides are used up while they are in cache.
  constexpr Index kBlock = 64;
  for (Index first_row = 0; first_row < rows; first_row += kBlock) {
    for (Index next_column = 0; next_column < columns; next_column += kSide) {
      const Index column = std::min(next_column, columns - kSide);
      for (Index next_row = first_row; next_row < std::min(first_row + kBlock, rows);
           next_row += kSide) {
        const Index row = std::min(next_row, rows - kSide);
        if constexpr (kSide == 1) {
          to[column * to_pitch + row] = from[row * from_pitch + column];
        } else {
          transpose_square<kSide>(from + row * from_pitch + column, from_pitch,
                                  to + column * to_pitch + row, to_pitch);
        }
      }
    }
  }
}

}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
