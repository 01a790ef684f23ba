// A thread makes one piece of channels in four outputs of a row. Where those outputs' windows
// overlap by all but one pixel, it reads each input once for all of them.
#include <algorithm>

#include "cuda/own/pieces.h"
#include "cuda/own/window.h"
#include "cuda/staging.h"
#include "kernels/dot/lowering.h"

namespace kg::gpu {
namespace {

constexpr int kThreads = 128, kOutputs = 4;

struct Tap {
  int input, weight;
};

// Output o is the (o / period)-th of phase o % period, whose taps are those from starts[phase] to
// starts[phase + 1], by rising input.
struct WindowAxis {
  int in, out, in_step, period, kernel;
  const int* starts;
  const Tap* taps;
};

struct Window {
  WindowAxis z, y, x;
  int channels, pieces;
  int runs;  // Threads along a row, for each piece.
  Index threads;
  const void *input, *weights, *bias;  // Weights are [taps][pieces * 8].
  void* output;
  float lowest, highest;
  int divisor;  // Of a mean; 0 to count the inputs.
};

enum class Combine : std::uint8_t { weighted, mean, max };

template <class T, Combine kCombine, int kSpan>
class WindowThread {
 public:
  __device__ __forceinline__ WindowThread(const Window& p, unsigned index) : p_(p) {
    channel_ = static_cast<int>(index % p.pieces) * kPiece;
    const auto run = static_cast<int>(index / p.pieces % p.runs);
    const int phases = least(p.x.period, p.x.out);
    phase_ = run % phases;
    first_ = run / phases * kOutputs;
    line_ = index / p.pieces / p.runs;
    length_ = piece_length(channel_, p.channels);
#pragma unroll
    for (float& sum : sums_) sum = kCombine == Combine::max ? -INFINITY : 0;
  }

  __device__ __forceinline__ void run() {
    const auto y = static_cast<int>(line_ % p_.y.out);
    const auto z = static_cast<int>(line_ / p_.y.out % p_.z.out);
    const Index image = line_ / p_.y.out / p_.z.out;
    for (int i = p_.z.starts[z % p_.z.period]; i < p_.z.starts[z % p_.z.period + 1]; ++i) {
      for (int j = p_.y.starts[y % p_.y.period]; j < p_.y.starts[y % p_.y.period + 1]; ++j) {
        const Tap deep = p_.z.taps[i], down = p_.y.taps[j];
        const int plane = z / p_.z.period * p_.z.in_step + deep.input;
        const int row = y / p_.y.period * p_.y.in_step + down.input;
        if (plane < 0 || plane >= p_.z.in || row < 0 || row >= p_.y.in) continue;
        const Index start = ((image * p_.z.in + plane) * p_.y.in + row) * p_.x.in;
        const T* pixels = static_cast<const T*>(p_.input) + (start * p_.channels + channel_);
        const int first_weight = (deep.weight * p_.y.kernel + down.weight) * p_.x.kernel;
        if constexpr (kSpan > 0) {
          slide(pixels, first_weight);
        } else {
          gather(pixels, first_weight);
        }
      }
    }
    write();
  }

 private:
  __device__ __forceinline__ Piece weights_of(int tap) const {
    if (kCombine != Combine::weighted) return {};
    return load_piece(
        static_cast<const T*>(p_.weights) + (Index{tap} * p_.pieces * kPiece + channel_), kPiece);
  }

  __device__ __forceinline__ void add(int output, const Piece& input, const Piece& weights) {
    ++counts_[output];
#pragma unroll
    for (int i = 0; i < kPiece; ++i) {
      float& sum = sums_[output * kPiece + i];
      const float x = widen<T>(input[i]);
      if constexpr (kCombine == Combine::max) {
        sum = x > sum || x != x ? x : sum;  // NOLINT(misc-redundant-expression): NaN wins.
      } else {
        sum += kCombine == Combine::mean ? x : x * widen<T>(weights[i]);
      }
    }
  }

  __device__ __forceinline__ void slide(const T* row, int first_weight) {
    const Tap* taps = p_.x.taps + p_.x.starts[phase_];
    Piece weights[kSpan];
#pragma unroll
    for (int t = 0; t < kSpan; ++t) weights[t] = weights_of(first_weight + taps[t].weight);
#pragma unroll
    for (int i = 0; i < kOutputs + kSpan - 1; ++i) {
      const int x = first_ + taps->input + i;
      const Piece input =
          x >= 0 && x < p_.x.in ? load_piece(row + Index{x} * p_.channels, length_) : Piece();
#pragma unroll
      for (int output = 0; output < kOutputs; ++output) {
        if (i >= output && i - output < kSpan) add(output, input, weights[i - output]);
      }
    }
  }

  __device__ __forceinline__ void gather(const T* row, int first_weight) {
    for (int t = p_.x.starts[phase_]; t < p_.x.starts[phase_ + 1]; ++t) {
      const Tap tap = p_.x.taps[t];
      const Piece weights = weights_of(first_weight + tap.weight);
#pragma unroll
      for (int output = 0; output < kOutputs; ++output) {
        const Index x = Index{first_ + output} * p_.x.in_step + tap.input;
        if (x >= 0 && x < p_.x.in) add(output, load_piece(row + x * p_.channels, length_), weights);
      }
    }
  }

  __device__ __forceinline__ void write() const {
    const Piece bias = p_.bias == nullptr
                           ? Piece()
                           : load_piece(static_cast<const T*>(p_.bias) + channel_, length_);
#pragma unroll
    for (int output = 0; output < kOutputs; ++output) {
      const Index x = phase_ + Index{first_ + output} * p_.x.period;
      if (x >= p_.x.out) break;
      const float scale =
          kCombine != Combine::mean
              ? 1
              : 1 / static_cast<float>(p_.divisor > 0 ? p_.divisor : counts_[output]);
      store_piece(
          static_cast<T*>(p_.output) + ((Index{line_} * p_.x.out + x) * p_.channels + channel_),
          make_piece<T>([&](int i) {
            return clamped(sums_[output * kPiece + i] * scale + widen<T>(bias[i]), p_.lowest,
                           p_.highest);
          }),
          length_);
    }
  }

  const Window& p_;
  int channel_, length_, phase_, first_;
  unsigned line_;
  float sums_[kOutputs * kPiece];
  int counts_[kOutputs] = {};
};

template <class T, Combine kCombine, int kSpan>
__global__ __launch_bounds__(kThreads) void window(Window p) {
  if (thread_in_grid() < p.threads)
    WindowThread<T, kCombine, kSpan>(p, static_cast<unsigned>(thread_in_grid())).run();
}

WindowAxis axis_of(const Axis& axis, bool transposed, Context& context) {
  const std::vector<Phase> phases = phases_of(axis, transposed);
  std::vector<int> starts{0};
  std::vector<Tap> taps;
  for (const Phase& phase : phases) {
    for (const Product::Tap& tap : phase.taps)
      taps.push_back({static_cast<int>(tap.input), static_cast<int>(tap.weights)});
    if (transposed) std::reverse(taps.begin() + starts.back(), taps.end());
    starts.push_back(static_cast<int>(taps.size()));
  }
  return {static_cast<int>(axis.in),
          static_cast<int>(axis.out),
          static_cast<int>(phases.front().in_step),
          static_cast<int>(phases.front().out_step),
          static_cast<int>(axis.kernel),
          upload(context, starts),
          upload(context, taps)};
}

Window window_of(const ConvShape& s, Context& context) {
  Window p{};
  p.z = axis_of(s.d, s.transposed, context);
  p.y = axis_of(s.h, s.transposed, context);
  p.x = axis_of(s.w, s.transposed, context);
  p.channels = static_cast<int>(s.in_channels);
  p.pieces = static_cast<int>(divide_up(s.in_channels, kPiece));
  p.runs = static_cast<int>(std::min(p.x.period, p.x.out) *
                            divide_up(divide_up(s.w.out, p.x.period), kOutputs));
  p.threads = s.batch * s.d.out * s.h.out * p.runs * p.pieces;
  p.lowest = s.epilogue.lowest;
  p.highest = s.epilogue.highest;
  return p;
}

// The taps of each phase along a row, if they are as many neighbours in all; otherwise 0.
Index span_of(const ConvShape& s) {
  if (s.w.dilation != 1) return 0;
  if (!s.transposed) return s.w.stride == 1 ? s.w.kernel : 0;
  return s.w.kernel % s.w.stride == 0 ? s.w.kernel / s.w.stride : 0;
}

template <class T>
Launcher<T> launcher(void (*kernel)(Window), Window p, Context& context) {
  return [kernel, p, stream = stream_of(context)](const T* input, T* output) mutable {
    p.input = input;
    p.output = output;
    launch(kernel, divide_up(p.threads, kThreads), kThreads, 0, stream, p);
  };
}

}  // namespace

template <class T>
Launcher<T> prepare_depthwise(const ConvShape& shape, const std::vector<std::uint16_t>& weights,
                              const T* bias, Context& context) {
  Window p = window_of(shape, context);
  const Index taps = shape.taps(), pitch = Index{p.pieces} * kPiece;
  std::vector<std::uint16_t> by_tap(taps * pitch);
  for (Index i = 0; i < std::ssize(weights); ++i) by_tap[i % taps * pitch + i / taps] = weights[i];
  p.weights = upload(context, by_tap);
  p.bias = bias;
  const Index span = span_of(shape);
  return launcher<T>(span == 2   ? window<T, Combine::weighted, 2>
                     : span == 3 ? window<T, Combine::weighted, 3>
                     : span == 5 ? window<T, Combine::weighted, 5>
                     : span == 7 ? window<T, Combine::weighted, 7>
                                 : window<T, Combine::weighted, 0>,
                     p, context);
}

template <class T>
Launcher<T> prepare_pool(const PoolShape& shape, Context& context) {
  Window p = window_of(shape, context);
  p.divisor = shape.kind == PoolKind::avg_pad ? static_cast<int>(shape.taps()) : 0;
  return launcher<T>(
      shape.kind == PoolKind::max ? window<T, Combine::max, 0> : window<T, Combine::mean, 0>, p,
      context);
}

template Launcher<Half> prepare_depthwise(const ConvShape&, const std::vector<std::uint16_t>&,
                                          const Half*, Context&);
template Launcher<BFloat16> prepare_depthwise(const ConvShape&, const std::vector<std::uint16_t>&,
                                              const BFloat16*, Context&);
template Launcher<Half> prepare_pool(const PoolShape&, Context&);
template Launcher<BFloat16> prepare_pool(const PoolShape&, Context&);

}  // namespace kg::gpu
