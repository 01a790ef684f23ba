// A piece is eight neighbouring 16-bit elements: one 16-byte access where it is whole and aligned.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <numbers>

#include "cuda/device/simt.h"

namespace kg::gpu {

inline constexpr int kPiece = 8;
inline constexpr float kLog2E = std::numbers::log2e_v<float>;

template <class T>
__device__ __forceinline__ float widen(unsigned bits) {
  if constexpr (std::is_same_v<T, Half>) {
    return __half2float(__half_raw{static_cast<unsigned short>(bits)});
  } else {
    return __bfloat162float(__nv_bfloat16_raw{static_cast<unsigned short>(bits)});
  }
}

template <class Pair>
__device__ __forceinline__ unsigned bits_of(const Pair& pair) {
  unsigned bits = 0;
  memcpy(&bits, static_cast<const void*>(&pair), sizeof bits);
  return bits;
}

// Both rounded to nearest, the first in the low half.
template <class T>
__device__ __forceinline__ unsigned narrow(float first, float second = 0) {
  if constexpr (std::is_same_v<T, Half>) {
    return bits_of(__floats2half2_rn(first, second));
  } else {
    return bits_of(__floats2bfloat162_rn(first, second));
  }
}

// As stored.
struct Piece {
  unsigned words[kPiece / 2] = {};

  __device__ __forceinline__ unsigned operator[](int i) const {
    return i % 2 == 0 ? words[i / 2] & 0xffffU : words[i / 2] >> 16U;
  }
  // Element i must still be zero.
  __device__ __forceinline__ void put(int i, unsigned bits) { words[i / 2] |= bits << i % 2 * 16U; }
};

__device__ __forceinline__ bool is_whole(const void* address, int first, int end) {
  return first <= 0 && end >= kPiece && reinterpret_cast<std::uintptr_t>(address) % 16 == 0;
}

// Touches only the elements from `first` to `end`. The others are zero.
template <class T>
__device__ __forceinline__ Piece load_piece(const T* from, int end, int first = 0) {
  if (is_whole(from, first, end)) {
    const uint4 words = load16(from);
    return {{words.x, words.y, words.z, words.w}};
  }
  Piece piece;
#pragma unroll
  for (int i = 0; i < kPiece; ++i) {
    if (i >= first && i < end) piece.put(i, from[i].bits);
  }
  return piece;
}

template <class T>
__device__ __forceinline__ void store_piece(T* to, const Piece& piece, int end, int first = 0) {
  if (is_whole(to, first, end))
    return store16(to, {piece.words[0], piece.words[1], piece.words[2], piece.words[3]});
#pragma unroll
  for (int i = 0; i < kPiece; ++i) {
    if (i >= first && i < end) to[i].bits = static_cast<std::uint16_t>(piece[i]);
  }
}

// How much of the piece at `first` lies before `end`.
__device__ __forceinline__ int piece_length(Index first, Index end) {
  return static_cast<int>(greatest<Index>(least<Index>(end - first, kPiece), 0));
}

// The piece whose element i is value_at(i), rounded.
template <class T, class ValueAt>
__device__ __forceinline__ Piece make_piece(ValueAt value_at) {
  Piece piece;
#pragma unroll
  for (int i = 0; i < kPiece; i += 2) piece.words[i / 2] = narrow<T>(value_at(i), value_at(i + 1));
  return piece;
}

// Where piece `piece` of a row goes in a shared tile, so that ldmatrix meets no bank conflict.
template <int kPiecesInRow>
__device__ __forceinline__ int swizzled(int row, int piece) {
  return row * kPiecesInRow + (piece ^ (row % 8));
}

// NaN passes through.
__device__ __forceinline__ float clamped(float value, float lowest, float highest) {
  return value < lowest ? lowest : value > highest ? highest : value;
}

}  // namespace kg::gpu
