// 3 x 3 convolution and deconvolution by Winograd's F(2, 3) and F(4, 3). A block of tiles is
// transformed, multiplied by the dense micro-kernel, and transformed back while it is still in
// cache. Highway compiles this file once per instruction set.
#include <deque>
#include <memory>

#include "cpu/simd/instruction_sets.h"
#include "cpu/simd/loops.h"
#include "cpu/simd/packed_product.h"
#include "kernels/dot/lowering.h"
#include "kernels/ops/conv/winograd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/winograd_variants.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {
namespace {

// The matrices of kernels/ops/conv/winograd.h, along one line of a tile.
template <int kTile>
HWY_INLINE void transform_input(const V (&d)[kTile + 2], V (&t)[kTile + 2]) {
  if constexpr (kTile == 2) {
    t[0] = hn::Sub(d[0], d[2]);
    t[1] = hn::Add(d[1], d[2]);
    t[2] = hn::Sub(d[2], d[1]);
    t[3] = hn::Sub(d[1], d[3]);
  } else {
    const V even = hn::NegMulAdd(splat(4), d[2], d[4]);
    const V odd = hn::NegMulAdd(splat(4), d[1], d[3]);
    const V far_even = hn::Sub(d[4], d[2]);
    const V far_odd = hn::Sub(d[3], d[1]);
    t[0] = hn::MulAdd(splat(4), hn::Sub(d[0], d[2]), far_even);
    t[1] = hn::Add(even, odd);
    t[2] = hn::Sub(even, odd);
    t[3] = hn::MulAdd(splat(2), far_odd, far_even);
    t[4] = hn::NegMulAdd(splat(2), far_odd, far_even);
    t[5] = hn::NegMulAdd(splat(4), far_odd, hn::Sub(d[5], d[3]));
  }
}

template <int kTile>
HWY_INLINE void transform_output(const V (&m)[kTile + 2], V (&y)[kTile]) {
  const V sum = hn::Add(m[1], m[2]);
  const V gap = hn::Sub(m[1], m[2]);
  if constexpr (kTile == 2) {
    y[0] = hn::Add(m[0], sum);
    y[1] = hn::Sub(gap, m[3]);
  } else {
    const V far_sum = hn::Add(m[3], m[4]);
    const V far_gap = hn::Sub(m[3], m[4]);
    y[0] = hn::Add(hn::Add(m[0], sum), far_sum);
    y[1] = hn::MulAdd(splat(2), far_gap, gap);
    y[2] = hn::MulAdd(splat(4), far_sum, sum);
    y[3] = hn::Add(hn::MulAdd(splat(8), far_gap, gap), m[5]);
  }
}

// Applies a transform of one line down the columns, and then along the rows.
template <int kIn, int kOut, class Load, class Line, class Store>
HWY_INLINE void both_ways(Load load_at, Line line, Store store_at) {
  V half[kOut][kIn];
  KG_UNROLL for (int j = 0; j < kIn; ++j) {
    V column[kIn];
    V result[kOut];
    KG_UNROLL for (int i = 0; i < kIn; ++i) column[i] = load_at(i, j);
    line(column, result);
    KG_UNROLL for (int i = 0; i < kOut; ++i) half[i][j] = result[i];
  }
  KG_UNROLL for (int i = 0; i < kOut; ++i) {
    V result[kOut];
    line(half[i], result);
    KG_UNROLL for (int j = 0; j < kOut; ++j) store_at(i, j, result[j]);
  }
}

template <int kTile>
class Winograd {
 public:
  Winograd(const MicroKernels<float>& kernels, const ConvShape& shape, Constants<float> constants,
           Context& context)
      : s_(as_convolution(shape)),
        reversed_(shape.transposed),
        context_(context),
        constants_(std::move(constants)),
        zeros_(shape.in_channels),
        across_(divide_up(shape.w.out, kTile)),
        down_(divide_up(shape.h.out, kTile)),
        ins_(round_up(shape.in_channels, kLanes)),
        width_(std::min(kernels.panel_columns, round_up(shape.out_channels, kLanes))) {
    constants_.bias.resize(round_up(s_.out_channels, width_));
    const Index tiles = s_.batch * down_ * across_;
    const Index most =
        std::clamp<Index>(kBlockFloats / (kPoints * (ins_ + width_)) / 6 * 6, 24, kMostRows);
    const Index slices = divide_up(s_.out_channels, width_);
    blocks_ = divide_up(tiles, most);
    // With few tiles, threads share the output channels, and each transforms the input for itself.
    parts_ =
        blocks_ < 2 * Index{context.threads()} ? std::min<Index>(slices, context.threads()) : 1;
    if (parts_ == 1) blocks_ = std::min(round_up(blocks_, context.threads()), tiles);
    height_ = std::min(round_up(divide_up(tiles, blocks_), 2), tiles);
    blocks_ = divide_up(tiles, height_);
    for (Index slice = 0; slice < slices; ++slice) add_slice(kernels, slice * width_);
    scratch_ =
        context.workspace<float>(context.threads() * height_ * (pitch(ins_) + pitch(width_)));
  }

  void run(const float* x, float* y) const {
    in_parts(context_, blocks_ * parts_, 1, [&](Index first, Index end, int thread) {
      for (Index task = first; task < end; ++task)
        run_task(task, x, y, scratch_ + thread * height_ * (pitch(ins_) + pitch(width_)));
    });
  }

 private:
  static constexpr int kSide = kTile + 2;
  static constexpr Index kPoints = Index{kSide} * kSide;
  static constexpr Index kBlockFloats = Index{112} << 10;

  // Of a tile's points, and a cache line more, so that the rows of a product fall in different
  // sets.
  static Index pitch(Index channels) { return kPoints * channels + 16; }

  // A product for each point of the tile, as the groups of one.
  void add_slice(const MicroKernels<float>& kernels, Index first) {
    const std::vector<double>& g = winograd_transforms(kTile).filter;
    std::vector<float> weights(kPoints * width_ * ins_);
    for (Index out = 0; out < std::min(width_, s_.out_channels - first); ++out) {
      const float* filter = constants_.weights + (first + out) * 9 * s_.in_channels;
      for (Index point = 0; point < kPoints; ++point) {
        std::array<double, 9> factors{};
        for (Index tap = 0; tap < 9; ++tap)
          factors[reversed_ ? 8 - tap : tap] =
              g[point / kSide * 3 + tap / 3] * g[point % kSide * 3 + tap % 3];
        for (Index in = 0; in < s_.in_channels; ++in) {
          double sum = 0;
          for (Index tap = 0; tap < 9; ++tap)
            sum += factors[tap] * filter[tap * s_.in_channels + in];
          weights[(point * width_ + out) * ins_ + in] = static_cast<float>(sum);
        }
      }
    }
    Product product{.taps = {{}}, .run = ins_};
    product.dims[3] = {height_, {pitch(ins_), pitch(width_)}};
    const Lowering lowering{.box = {.image_step = 1, .pixel_step = 1},
                            .groups = kPoints,
                            .columns = width_,
                            .column_step = ins_,
                            .products = {product}};
    const std::vector<float> none(kPoints * width_);
    slices_.emplace_back(kernels, lowering, Constants<float>{weights.data(), none, none, {}},
                         context_);
  }

  void spread(Index tile, const float* x, float* points) const {
    const float* pixels[kSide][kSide];
    const Index top = tile / across_ % down_ * kTile - s_.h.pad;
    const Index left = tile % across_ * kTile - s_.w.pad;
    const float* image = x + tile / across_ / down_ * s_.h.in * s_.w.in * s_.in_channels;
    for (Index i = 0; i < kSide; ++i) {
      for (Index j = 0; j < kSide; ++j) {
        const bool is_inside =
            top + i >= 0 && top + i < s_.h.in && left + j >= 0 && left + j < s_.w.in;
        pixels[i][j] =
            is_inside ? image + ((top + i) * s_.w.in + left + j) * s_.in_channels : zeros_.data();
      }
    }
    const auto channels = [&, ins = ins_](Index c, Index count) HWY_ATTR {
      both_ways<kSide, kSide>([&](int i, int j) HWY_ATTR { return load(pixels[i][j] + c, count); },
                              transform_input<kTile>,
                              [&](int i, int j, V value)
                                  HWY_ATTR { store(value, points + (i * kSide + j) * ins + c); });
    };
    Index c = 0;
    for (; c + kLanes <= s_.in_channels; c += kLanes) channels(c, kLanes);
    if (c < s_.in_channels) channels(c, s_.in_channels - c);
  }

  void gather(Index tile, Index first, const float* points, float* y) const {
    const Index top = tile / across_ % down_ * kTile;
    const Index left = tile % across_ * kTile;
    const Index rows = s_.h.out - top;
    const Index columns = s_.w.out - left;
    const Index step = s_.out_channels;
    const Index line = s_.w.out * step;
    float* const corner =
        y + (tile / across_ / down_ * s_.h.out + top) * line + left * step + first;
    Finisher<float> finisher(constants_.finish);
    for (Index c = 0, width = width_; c < std::min(width, step - first); c += kLanes) {
      finisher.set_channels(&constants_.bias[first + c], nullptr);
      const Index count = std::min(kLanes, step - first - c);
      both_ways<kSide, kTile>([&](int i, int j)
                                  HWY_ATTR { return load(points + (i * kSide + j) * width + c); },
                              transform_output<kTile>,
                              [&](int i, int j, V value) HWY_ATTR {
                                if (i < rows && j < columns)
                                  finisher.store(value, corner + i * line + j * step + c, count);
                              });
    }
  }

  void run_task(Index task, const float* x, float* y, float* inputs) const {
    float* const outputs = inputs + height_ * pitch(ins_);
    const Index first = task % blocks_ * height_;
    const Index tiles = std::min(height_, s_.batch * down_ * across_ - first);
    for (Index i = 0; i < tiles; ++i) spread(first + i, x, inputs + i * pitch(ins_));
    const Index part = task / blocks_;
    for (Index slice = std::ssize(slices_) * part / parts_;
         slice < std::ssize(slices_) * (part + 1) / parts_; ++slice) {
      slices_[slice].run_rows(inputs, outputs, tiles);
      for (Index i = 0; i < tiles; ++i)
        gather(first + i, slice * width_, outputs + i * pitch(width_), y);
    }
  }

  ConvShape s_;
  bool reversed_;  // The taps of each filter.
  Context& context_;
  Constants<float> constants_;
  std::vector<float> zeros_;
  Index across_, down_;  // In tiles.
  Index ins_, width_;    // Padded: the input channels, and the output channels of a slice.
  Index blocks_ = 1, height_ = 1, parts_ = 1;
  std::deque<PackedProduct<float>> slices_;
  float* scratch_ = nullptr;
};

}  // namespace
}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kg::simd {
namespace {

template <class OpType, template <int> class Winograd, int kTile>
Variant<OpType, float> variant(const Target& target) {
  return {.name = "f32_winograd" + std::to_string(kTile) + "_" + target.name,
          .target = target,
          .arithmetic = {.winograd = kTile},
          .supports = bias | relu | clamp,
          .rejects =
              [](auto& s) {
                return suits_winograd(s) && s.groups == 1
                           ? nullptr
                           : "needs one group and a dense 3 x 3 kernel at stride 1";
              },
          .prepare =
              [target](auto& x, Context& context) {
                const auto conv = std::make_shared<Winograd<kTile>>(
                    f32_kernels(target), x.shape,
                    constants_of<float>(x, x.w, x.shape.epilogue, x.shape.out_channels), context);
                return [conv](auto& args) { conv->run(args.x, args.y); };
              }};
}

template <template <int> class Winograd>
bool add_all(const Target& target) {
  return register_variant(variant<Conv, Winograd, 2>(target)) &&
         register_variant(variant<Conv, Winograd, 4>(target)) &&
         register_variant(variant<Deconv, Winograd, 2>(target)) &&
         register_variant(variant<Deconv, Winograd, 4>(target));
}

#define KG_ALL(target, HIGHWAY) \
  add_all<N_##HIGHWAY::Winograd>(highway_target<HWY_##HIGHWAY>(target))
[[maybe_unused]] const bool kRegistered[] = {KG_WIDE_SETS(KG_ALL)};

}  // namespace
}  // namespace kg::simd
#endif
