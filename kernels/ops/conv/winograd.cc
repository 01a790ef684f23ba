#include "kernels/ops/conv/winograd.h"

#include <Eigen/Core>

#include <cmath>
#include <utility>

namespace kg {
namespace {

// At most 6 x 6, so they live on the stack.
using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor, 6, 6>;

Small matrix(const std::vector<double>& values, Index rows) {
  return Eigen::Map<const Small>(values.data(), rows, std::ssize(values) / rows);
}

// A patch in the transformed domain, and the squared size of what was summed to get there.
struct Transformed {
  Transformed(const Small& by, const Small& patch)
      : value(by.lazyProduct(patch).eval().lazyProduct(by.transpose())),
        energy(by.cwiseAbs2()
                   .lazyProduct(patch.cwiseAbs2())
                   .eval()
                   .lazyProduct(by.cwiseAbs2().transpose())) {}

  Small value, energy;
};

class Limit {
 public:
  Limit(const ConvShape& shape, const Inputs& inputs, const Arithmetic& arithmetic,
        Expectation& expected)
      : s_(shape),
        inputs_(inputs),
        arithmetic_(arithmetic),
        expected_(expected),
        transforms_(winograd_transforms(arithmetic.winograd)),
        ins_(shape.in_channels / shape.groups) {}

  void apply() {
    const Index outs = s_.out_channels / s_.groups;
    const Index tile = transforms_.tile;
    for (Index group = 0; group < s_.groups; ++group) {
      transform_filters(group * outs, outs);
      for (Index image = 0; image < s_.batch; ++image) {
        for (Index top = 0; top < s_.h.out; top += tile) {
          for (Index left = 0; left < s_.w.out; left += tile) {
            transform_patches(image, top, left, group);
            for (Index out = 0; out < outs; ++out) widen(image, top, left, group * outs + out, out);
          }
        }
      }
    }
  }

 private:
  void transform_filters(Index first, Index count) {
    const Small by = matrix(transforms_.filter, transforms_.side);
    filters_.clear();
    for (Index i = 0; i < count * ins_; ++i) {
      Small w(3, 3);
      for (Index tap = 0; tap < 9; ++tap)
        w(tap) = inputs_.tensors[kWeights][((first + i / ins_) * 9 + tap) * ins_ + i % ins_];
      filters_.emplace_back(by, w);
    }
  }

  void transform_patches(Index image, Index top, Index left, Index group) {
    const Index side = transforms_.side;
    const Small by = matrix(transforms_.input, side);
    patches_.clear();
    terms_ = 0;
    for (Index in = 0; in < ins_; ++in) {
      Small d = Small::Zero(side, side);
      for (Index i = 0; i < side * side; ++i) {
        const Index h = top + i / side - s_.h.pad;
        const Index w = left + i % side - s_.w.pad;
        if (h < 0 || h >= s_.h.in || w < 0 || w >= s_.w.in) continue;
        d(i) = inputs_.tensors[kInput][((image * s_.h.in + h) * s_.w.in + w) * s_.in_channels +
                                       group * ins_ + in];
      }
      terms_ += std::min<Index>((d.array() != 0).count(), 9);
      patches_.emplace_back(by, d);
    }
  }

  void widen(Index image, Index top, Index left, Index channel, Index out) {
    Small sum = Small::Zero(transforms_.side, transforms_.side);
    Small squares = sum;
    for (Index in = 0; in < ins_; ++in) {
      const Transformed& u = filters_[out * ins_ + in];
      const Transformed& v = patches_[in];
      sum += u.value.cwiseProduct(v.value);
      squares += u.value.cwiseProduct(v.value).cwiseAbs2() + u.energy.cwiseProduct(v.energy);
    }
    const Small by = matrix(transforms_.output, transforms_.tile).cwiseAbs2();
    const Small energy =
        by.lazyProduct(sum.cwiseAbs2() + squares).eval().lazyProduct(by.transpose());
    const double bias = s_.epilogue.bias ? inputs_.tensors[kBias][channel] : 0;
    const double roundoff = unit_roundoff(arithmetic_.accumulator) *
                                error_growth(static_cast<double>(terms_), arithmetic_) +
                            narrowing_roundoff(arithmetic_);
    for (Index h = top; h < std::min(top + transforms_.tile, s_.h.out); ++h) {
      for (Index w = left; w < std::min(left + transforms_.tile, s_.w.out); ++w) {
        const double wide = roundoff * std::sqrt(energy(h - top, w - left) + bias * bias);
        float& sigma =
            expected_.sigmas[((image * s_.h.out + h) * s_.w.out + w) * s_.out_channels + channel];
        sigma = std::isfinite(wide) ? std::max(sigma, static_cast<float>(wide)) : kUnspecified;
      }
    }
  }

  const ConvShape& s_;
  const Inputs& inputs_;
  const Arithmetic& arithmetic_;
  Expectation& expected_;
  const WinogradTransforms& transforms_;
  Index ins_;
  std::vector<Transformed> filters_, patches_;
  Index terms_ = 0;
};

}  // namespace

const WinogradTransforms& winograd_transforms(int tile) {
  // clang-format off
  static const WinogradTransforms kTwo{2, 4,
      {1, 0, -1, 0,   0, 1, 1, 0,   0, -1, 1, 0,   0, 1, 0, -1},
      {1, 0, 0,   0.5, 0.5, 0.5,   0.5, -0.5, 0.5,   0, 0, 1},
      {1, 1, 1, 0,   0, 1, -1, -1}};
  static const WinogradTransforms kFour{4, 6,
      {4, 0, -5, 0, 1, 0,   0, -4, -4, 1, 1, 0,   0, 4, -4, -1, 1, 0,
       0, -2, -1, 2, 1, 0,   0, 2, -1, -2, 1, 0,   0, 4, 0, -5, 0, 1},
      {1. / 4, 0, 0,   -1. / 6, -1. / 6, -1. / 6,   -1. / 6, 1. / 6, -1. / 6,
       1. / 24, 1. / 12, 1. / 6,   1. / 24, -1. / 12, 1. / 6,   0, 0, 1},
      {1, 1, 1, 1, 1, 0,   0, 1, -1, 2, -2, 0,   0, 1, 1, 4, 4, 0,   0, 1, -1, 8, -8, 1}};
  // clang-format on
  return tile == 2 ? kTwo : kFour;
}

ConvShape as_convolution(ConvShape shape) {
  if (!std::exchange(shape.transposed, false)) return shape;
  for (Axis* axis : {&shape.d, &shape.h, &shape.w}) axis->pad = axis->extent() - 1 - axis->pad;
  return shape;
}

bool suits_winograd(const ConvShape& shape) {
  const auto suits = [](const Axis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return shape.rank == 2 && suits(shape.h) && suits(shape.w);
}

void allow_for_winograd(const ConvShape& shape, const Inputs& inputs, const Arithmetic& arithmetic,
                        Expectation& expected) {
  if (!shape.transposed) return Limit(shape, inputs, arithmetic, expected).apply();
  Inputs reversed = inputs;
  const Tensor& weights = inputs.tensors[kWeights];
  const Index run = shape.in_channels / shape.groups;
  for (Index i = 0; i < weights.size(); ++i)
    reversed.tensors[kWeights].set(i, weights[i + (8 - 2 * (i / run % 9)) * run]);
  Limit(as_convolution(shape), reversed, arithmetic, expected).apply();
}

}  // namespace kg
