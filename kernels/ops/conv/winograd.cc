#include "kernels/ops/conv/winograd.h"

#include <cmath>
#include <numeric>
#include <utility>

#include <kernelgate/draw.h>

namespace kg {
namespace {

constexpr Index kLargestSide = kLargestWinogradTile + 2;
using Patch =
    std::array<double, kLargestSide * kLargestSide>;  // Square and row-major, at its start.

std::vector<double> squared(std::vector<double> values) {
  for (double& value : values) value *= value;
  return values;
}

// result = by * patch * by', for a patch of that side.
void transform(const std::vector<double>& by, const Patch& patch, Index side, double* result) {
  const Index rows = std::ssize(by) / side;
  for (Index i = 0; i < rows; ++i) {
    std::array<double, kLargestSide> line{};
    for (Index k = 0; k < side; ++k) {
      for (Index j = 0; j < side; ++j) line[j] += by[i * side + k] * patch[k * side + j];
    }
    for (Index j = 0; j < rows; ++j)
      *result++ = std::inner_product(line.data(), line.data() + side, &by[j * side], 0.0);
  }
}

class Limit {
 public:
  Limit(const ConvShape& shape, const Inputs& inputs, const Arithmetic& arithmetic,
        Expectation& expected)
      : s_(shape),
        input_(inputs.tensors[kInput].view().values()),
        weights_(inputs.tensors[kWeights].view().values()),
        bias_(inputs.tensors[kBias].view().values()),
        arithmetic_(arithmetic),
        expected_(expected),
        by_(winograd_transforms(arithmetic.winograd)),
        by_squares_{by_.tile, by_.side, squared(by_.input), squared(by_.filter),
                    squared(by_.output)},
        ins_(shape.in_channels / shape.groups),
        cells_(by_.side * by_.side),
        smallest_normal_(traits(computes_in_f16(arithmetic) ? f16 : f32).smallest_normal) {}

  void apply() {
    const Index outs = s_.out_channels / s_.groups;
    for (Index group = 0; group < s_.groups; ++group) {
      transform_filters(group * outs, outs);
      for (Index image = 0; image < s_.batch; ++image) {
        for (Index top = 0; top < s_.h.out; top += by_.tile) {
          for (Index left = 0; left < s_.w.out; left += by_.tile) {
            transform_patches(image, top, left, group);
            for (Index out = 0; out < outs; ++out) widen(image, top, left, group * outs + out, out);
          }
        }
      }
    }
  }

 private:
  // Patches in the transformed domain, and the squared size of what was summed to get there.
  struct Transformed {
    std::vector<double> values, energies;
  };

  // A subnormal is rounded as coarsely as the smallest normal number.
  void append(std::vector<double> WinogradTransforms::* matrix, Index side, Patch& patch,
              Transformed& to) const {
    const std::size_t first = to.values.size();
    to.values.resize(first + cells_);
    to.energies.resize(first + cells_);
    transform(by_.*matrix, patch, side, &to.values[first]);
    for (double& x : std::span(patch).first(side * side))
      x = x == 0 ? 0 : std::max(x * x, smallest_normal_ * smallest_normal_);
    transform(by_squares_.*matrix, patch, side, &to.energies[first]);
  }

  void transform_filters(Index first, Index count) {
    filters_.values.clear();
    filters_.energies.clear();
    Patch w{};
    for (Index i = 0; i < count * ins_; ++i) {
      for (Index tap = 0; tap < 9; ++tap)
        w[tap] = weights_[((first + i / ins_) * 9 + tap) * ins_ + i % ins_];
      append(&WinogradTransforms::filter, 3, w, filters_);
    }
  }

  void transform_patches(Index image, Index top, Index left, Index group) {
    patches_.values.clear();
    patches_.energies.clear();
    terms_ = 0;
    Patch d{};
    for (Index in = 0; in < ins_; ++in) {
      double* cell = d.data();
      for (Index h = top - s_.h.pad; h < top - s_.h.pad + by_.side; ++h) {
        for (Index w = left - s_.w.pad; w < left - s_.w.pad + by_.side; ++w) {
          const bool is_inside = h >= 0 && h < s_.h.in && w >= 0 && w < s_.w.in;
          *cell++ = is_inside ? input_[((image * s_.h.in + h) * s_.w.in + w) * s_.in_channels +
                                       group * ins_ + in]
                              : 0;
        }
      }
      terms_ += std::min<Index>(cells_ - std::count(d.data(), cell, 0.0), 9);
      append(&WinogradTransforms::input, by_.side, d, patches_);
    }
  }

  void widen(Index image, Index top, Index left, Index channel, Index out) {
    std::fill_n(sums_.begin(), cells_, 0);
    std::fill_n(squares_.begin(), cells_, 0);
    const Index filters = out * ins_ * cells_;
    for (Index first = 0; first < ins_ * cells_; first += cells_) {
      for (Index i = 0; i < cells_; ++i) {
        const double term = filters_.values[filters + first + i] * patches_.values[first + i];
        sums_[i] += term;
        squares_[i] +=
            term * term + filters_.energies[filters + first + i] * patches_.energies[first + i];
      }
    }
    for (Index i = 0; i < cells_; ++i) squares_[i] += sums_[i] * sums_[i];
    transform(by_squares_.output, squares_, by_.side, energies_.data());
    const double bias = s_.epilogue.bias ? bias_[channel] : 0;
    const double roundoff =
        sum_sigma(static_cast<double>(terms_), arithmetic_) + narrowing_roundoff(arithmetic_);
    for (Index h = top; h < std::min(top + by_.tile, s_.h.out); ++h) {
      for (Index w = left; w < std::min(left + by_.tile, s_.w.out); ++w) {
        const double wide =
            roundoff * std::sqrt(energies_[(h - top) * by_.tile + w - left] + bias * bias);
        float& sigma =
            expected_.sigmas[((image * s_.h.out + h) * s_.w.out + w) * s_.out_channels + channel];
        sigma = std::isfinite(wide) ? std::max(sigma, static_cast<float>(wide)) : kUnspecified;
      }
    }
  }

  const ConvShape& s_;
  std::vector<double> input_, weights_, bias_;
  const Arithmetic& arithmetic_;
  Expectation& expected_;
  const WinogradTransforms& by_;
  WinogradTransforms by_squares_;
  Index ins_, cells_;
  double smallest_normal_;
  Transformed filters_, patches_;
  Index terms_ = 0;
  Patch sums_{}, squares_{}, energies_{};
};

// The coefficients, lowest first, of the product of x - p over the points but one.
std::vector<double> polynomial_without(std::span<const double> points, Index left_out) {
  std::vector<double> coefficients(points.size() + 1);
  coefficients[0] = 1;
  for (Index i = 0; i < std::ssize(points); ++i) {
    if (i == left_out) continue;
    for (Index power = std::ssize(points); power >= 0; --power)
      coefficients[power] =
          (power > 0 ? coefficients[power - 1] : 0) - points[i] * coefficients[power];
  }
  return coefficients;
}

// By Lagrange interpolation. The last row or column of each is for the point at infinity.
WinogradTransforms transforms_for(Index tile) {
  static constexpr std::array<double, kLargestSide - 1> kPoints{0, 1, -1, 2, -2, 0.5, -0.5, 4, -4};
  const auto points = std::span(kPoints).first(tile + 1);
  WinogradTransforms transforms{tile, tile + 2, {}, {}, {}};
  for (Index i = 0; i <= tile; ++i) {
    const double point = points[i];
    double divisor = 1;
    for (const double other : points) divisor *= other == point ? 1 : point - other;
    // The published matrices have a positive first row, and kernels build theirs in.
    const double sign = i == 0 && divisor < 0 ? -1 : 1;
    for (const double coefficient : polynomial_without(points, i))
      transforms.input.push_back(sign * coefficient);
    for (const double power : {1.0, point, point * point})
      transforms.filter.push_back(sign * power / divisor);
  }
  transforms.input.append_range(polynomial_without(points, -1));
  transforms.filter.append_range(std::array{0, 0, 1});
  for (Index power = 0; power < tile; ++power) {
    for (const double point : points) transforms.output.push_back(std::pow(point, power));
    transforms.output.push_back(power == tile - 1 ? 1 : 0);
  }
  return transforms;
}

}  // namespace

const WinogradTransforms& winograd_transforms(int tile) {
  static const auto kAll = [] {
    std::vector<WinogradTransforms> all;
    for (Index size = 2; size <= kLargestWinogradTile; ++size) all.push_back(transforms_for(size));
    return all;
  }();
  return kAll.at(tile - 2);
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
