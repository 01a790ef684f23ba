// Attention with a running softmax, so that scores never leave registers. A block takes a tile of
// queries through the keys, 64 at a time, and fetches values while it scores and keys while it
// sums.
#include <cmath>
#include <numbers>

#include <kernelgate/ops/attention.h>

#include "cuda/own/formats.h"
#include "cuda/own/pieces.h"

namespace kg::gpu {
namespace {

constexpr int kThreads = 128, kKeys = 64, kDeepest = 256;
// Weights are scaled by 2 to this power, or small ones would be subnormal in fp16.
constexpr float kHeadroom = 14;

template <class T>
struct Heads {
  int queries, keys, depth, sharing, tiles;
  bool causal;
  float scale;  // From a dot product to a power of two.
  const T *q, *k, *v, *mask;
  T* y;
};

template <class T, int kDepth>
class AttentionBlock {
  static constexpr int kSlabs = kDepth <= 64 ? 2 : 1;  // Of 16 queries a warp; more would spill.
  static constexpr int kPieces = kDepth / kPiece;

 public:
  static constexpr int kQueries = 4 * 16 * kSlabs;
  struct Shared {
    uint4 q[kQueries * kPieces], k[kKeys * kPieces], v[kKeys * kPieces];
  };

  // The last queries come first, since under a causal mask they take longest.
  __device__ __forceinline__ explicit AttentionBlock(const Heads<T>& p)
      : p_(p),
        head_(blockIdx.x / p.tiles),
        top_((p.tiles - 1 - static_cast<int>(blockIdx.x % p.tiles)) * kQueries) {
#pragma unroll
    for (int i = 0; i < 2 * kSlabs; ++i) highest_[i] = -INFINITY;
  }

  __device__ __forceinline__ void run() {
    const Index start = head_ / p_.sharing * p_.keys * p_.depth;
    const int end = visible(least(top_ + kQueries, p_.queries) - 1);
    const bool has_queries = top_ + warp_top_ < p_.queries;
    fetch<kQueries>(shared_.q, p_.q + head_ * p_.queries * p_.depth, top_, p_.queries);
    fetch<kKeys>(shared_.k, p_.k + start, 0, p_.keys);
    for (int first = 0; first < end; first += kKeys) {
      float scores[kSlabs * kKeys / 8][4] = {};
      arrive();
      fetch<kKeys>(shared_.v, p_.v + start, first, p_.keys);
      if (has_queries) score(scores);
      arrive();
      if (first + kKeys < end) fetch<kKeys>(shared_.k, p_.k + start, first + kKeys, p_.keys);
      if (!has_queries) continue;
      scale_and_hide(scores, first);
      weigh(scores);
      add_values(scores);
    }
    arrive();
    if (has_queries) write();
  }

 private:
  using Scores = float[kSlabs * kKeys / 8][4];

  __device__ __forceinline__ int visible(int query) const {
    return p_.causal ? least(query + (p_.keys - p_.queries) + 1, p_.keys) : p_.keys;
  }
  // A thread holds parts of 2 * kSlabs queries.
  __device__ __forceinline__ int row_of(int own) const { return warp_top_ + own * 8 + lane_ / 4; }

  static __device__ __forceinline__ void arrive() {
    await_copies<0>();
    __syncthreads();
  }

  // Zeros stand for the rows and depths past the end.
  template <int kRows>
  __device__ __forceinline__ void fetch(uint4* tile, const T* rows, int first, int end) const {
    for (int i = thread_in_block(); i < kRows * kPieces; i += kThreads) {
      const int row = i / kPieces, piece = i % kPieces;
      const int length = first + row < end ? piece_length(Index{piece} * kPiece, p_.depth) : 0;
      const T* from =
          rows + (length > 0 ? Index{first + row} * p_.depth + Index{piece} * kPiece : 0);
      uint4* to = &tile[swizzled<kPieces>(row, piece)];
      if (p_.depth % kPiece == 0) {
        copy_async<false>(to, from, length > 0);
      } else {
        store_piece(reinterpret_cast<T*>(to), load_piece(from, length), kPiece);
      }
    }
    commit_copies();
  }

  __device__ __forceinline__ void score(Scores& scores) const {
#pragma unroll
    for (int piece = 0; piece < kPieces; piece += 2) {
      unsigned q[kSlabs][4];
#pragma unroll
      for (int s = 0; s < kSlabs; ++s) {
        load_matrices<false>(
            q[s],
            &shared_.q[swizzled<kPieces>(warp_top_ + s * 16 + lane_ % 16, piece + lane_ / 16)]);
      }
#pragma unroll
      for (int j = 0; j < kKeys / 8; j += 2) {
        unsigned k[4];
        load_matrices<false>(
            k,
            &shared_.k[swizzled<kPieces>((j + lane_ / 16) * 8 + lane_ % 8, piece + lane_ / 8 % 2)]);
#pragma unroll
        for (int s = 0; s < kSlabs; ++s) {
          mma<T>(scores[s * 8 + j], q[s], k[0], k[1]);
          mma<T>(scores[s * 8 + j + 1], q[s], k[2], k[3]);
        }
      }
    }
  }

  // The i-th of this thread's 16 scores for a query.
  static __device__ __forceinline__ float& at(Scores& scores, int own, int i) {
    return scores[own / 2 * 8 + i / 2][own % 2 * 2 + i % 2];
  }

  __device__ __forceinline__ void scale_and_hide(Scores& scores, int first) const {
#pragma unroll
    for (int i = 0; i < 2 * kSlabs * 16; ++i) at(scores, i / 16, i % 16) *= p_.scale;
    if (p_.mask == nullptr && first + kKeys <= visible(top_ + warp_top_)) return;
#pragma unroll
    for (int i = 0; i < 2 * kSlabs * 16; ++i) {
      const int query = top_ + row_of(i / 16), key = first + i % 16 / 2 * 8 + lane_ % 4 * 2 + i % 2;
      float& score = at(scores, i / 16, i % 16);
      if (key >= visible(query)) {
        score = -INFINITY;
      } else if (p_.mask != nullptr && query < p_.queries) {
        score += widen<T>(p_.mask[Index{query} * p_.keys + key].bits) * kLog2E;
      }
    }
  }

  // Turns scores into weights, and brings what has been summed to the new maximum.
  __device__ __forceinline__ void weigh(Scores& scores) {
#pragma unroll
    for (int own = 0; own < 2 * kSlabs; ++own) {
      float highest = highest_[own];
#pragma unroll
      for (int i = 0; i < 16; ++i) highest = fmaxf(highest, at(scores, own, i));
      highest = fmaxf(highest, __shfl_xor_sync(kWholeWarp, highest, 1));
      highest = fmaxf(highest, __shfl_xor_sync(kWholeWarp, highest, 2));
      const float base = highest == -INFINITY ? 0 : highest;
      const float fade = exp2f(highest_[own] - base);
      highest_[own] = highest;
      totals_[own] *= fade;
#pragma unroll
      for (int i = 0; i < 2 * kPieces; ++i)
        sums_[own / 2 * kPieces + i / 2][own % 2 * 2 + i % 2] *= fade;
#pragma unroll
      for (int i = 0; i < 16; ++i)
        totals_[own] += at(scores, own, i) = exp2f(at(scores, own, i) - base + kHeadroom);
    }
  }

  // Two neighbouring fragments of a result have the layout of one left operand.
  __device__ __forceinline__ void add_values(const Scores& weights) {
#pragma unroll
    for (int j = 0; j < kKeys / 8; j += 2) {
      unsigned narrowed[kSlabs][4];
#pragma unroll
      for (int i = 0; i < kSlabs * 4; ++i) {
        const float (&fragment)[4] = weights[i / 4 * 8 + j + i % 4 / 2];
        const int e = i % 2 * 2;
        narrowed[i / 4][i % 4] = narrow<T>(fragment[e], fragment[e + 1]);
      }
#pragma unroll
      for (int piece = 0; piece < kPieces; piece += 2) {
        unsigned v[4];
        load_matrices<true>(v,
                            &shared_.v[swizzled<kPieces>(j * 8 + lane_ % 16, piece + lane_ / 16)]);
#pragma unroll
        for (int s = 0; s < kSlabs; ++s) {
          mma<T>(sums_[s * kPieces + piece], narrowed[s], v[0], v[1]);
          mma<T>(sums_[s * kPieces + piece + 1], narrowed[s], v[2], v[3]);
        }
      }
    }
  }

  // By way of this warp's own rows of q, so that the stores are whole pieces.
  __device__ __forceinline__ void write() {
#pragma unroll
    for (int own = 0; own < 2 * kSlabs; ++own) {
      float total = totals_[own];
      total += __shfl_xor_sync(kWholeWarp, total, 1);
      total += __shfl_xor_sync(kWholeWarp, total, 2);
      const float scale = total == 0 ? 0 : 1 / total;
#pragma unroll
      for (int piece = 0; piece < kPieces; ++piece) {
        const float (&sums)[4] = sums_[own / 2 * kPieces + piece];
        const int e = own % 2 * 2;
        reinterpret_cast<unsigned*>(&shared_.q[swizzled<kPieces>(row_of(own), piece)])[lane_ % 4] =
            narrow<T>(sums[e] * scale, sums[e + 1] * scale);
      }
    }
    __syncwarp();
    for (int i = lane_; i < 16 * kSlabs * kPieces; i += 32) {
      const int row = warp_top_ + i / kPieces;
      const Index along = Index{i % kPieces} * kPiece;
      if (top_ + row >= p_.queries) break;
      store_piece(
          p_.y + ((head_ * p_.queries + top_ + row) * p_.depth + along),
          load_piece(reinterpret_cast<const T*>(&shared_.q[swizzled<kPieces>(row, i % kPieces)]),
                     kPiece),
          piece_length(along, p_.depth));
    }
  }

  const Heads<T>& p_;
  Shared& shared_ = *static_cast<Shared*>(shared_memory());
  int lane_ = thread_in_block() % 32, warp_top_ = thread_in_block() / 32 * 16 * kSlabs;
  Index head_;
  int top_;
  float highest_[2 * kSlabs], totals_[2 * kSlabs] = {};
  float sums_[kSlabs * kPieces][4] = {};
};

template <class T, int kDepth>
__global__ __launch_bounds__(kThreads) void attention(Heads<T> p) {
  AttentionBlock<T, kDepth>(p).run();
}

template <class T, int kDepth = 64>
void run_attention(const typename Variant<Attention, T>::Args& x, Context& context) {
  const AttentionShape& s = x.shape;
  if constexpr (kDepth < kDeepest) {
    if (s.depth > kDepth) return run_attention<T, 2 * kDepth>(x, context);
  }
  using Block = AttentionBlock<T, kDepth>;
  const Index tiles = divide_up(s.queries, Block::kQueries);
  launch(attention<T, kDepth>, s.batch * s.heads * tiles, kThreads, sizeof(typename Block::Shared),
         stream_of(context),
         Heads<T>{static_cast<int>(s.queries), static_cast<int>(s.keys), static_cast<int>(s.depth),
                  static_cast<int>(s.heads / s.kv_heads), static_cast<int>(tiles), s.causal,
                  static_cast<float>(std::numbers::log2e / std::sqrt(static_cast<double>(s.depth))),
                  x.q, x.k, x.v, x.mask, x.y});
}

const char* refusal(const AttentionShape& s) {
  if (s.depth > kDeepest) return "heads are at most 256 deep";
  return greatest(s.queries, s.keys) > Index{1} << 30 ? "takes at most 2^30 positions" : nullptr;
}

struct AttentionVariant {
  template <class T>
  Variant<Attention, T> operator()(T) const {
    return {.arithmetic = {.truncating = true, .operands = format_of<T>()},
            .supports = causality | masks | grouped_heads,
            .rejects = refusal,
            .run = run_attention<T>};
  }
};

const InBothFormats kAttention(AttentionVariant{});

}  // namespace
}  // namespace kg::gpu
