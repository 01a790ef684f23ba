#include "kernels/dot/problem.h"

#include <cmath>
#include <stdexcept>

#include <kernelgate/ops/conv.h>

#include "kernels/core/user_inputs.h"
#include "kernels/dot/lowering.h"
#include "kernels/ops/conv/edges.h"
#include "kernels/ops/conv/text.h"
#include "kernels/ops/conv/window_sizes.h"
#include "kernels/ops/conv/winograd.h"

namespace kg {
namespace {

DotGeometry geometry_of(const ConvShape& s) {
  const auto axes = s.axes();
  const auto operand = [&](const char* name, Index outer, Index Axis::* size, Index inner,
                           Operand::Channels channels) {
    std::vector<Index> dims{outer};
    for (int i = 3 - s.rank; i < 3; ++i) dims.push_back(axes[i].*size);
    dims.push_back(inner);
    product(dims);  // Refuses an overflow before the sizes are multiplied elsewhere.
    return Operand{.name = name, .dims = dims, .channels = channels};
  };
  using enum Operand::Channels;
  const Index run = s.in_channels / s.groups;
  DotGeometry geometry{.input = operand("x", s.batch, &Axis::in, s.in_channels, image),
                       .weights = operand("w", s.out_channels, &Axis::kernel, run, filter),
                       .output = operand("y", s.batch, &Axis::out, s.out_channels, image),
                       .epilogue = s.epilogue,
                       .channels = s.out_channels,
                       .run = run,
                       .longest = s.taps() * run,
                       .input_channels = s.in_channels};
  for (const Axis& axis : axes) {
    const Index stride = s.transposed ? axis.stride : 1;
    geometry.taps *= std::min((axis.kernel + stride - 1) / stride, axis.in);
  }
  return geometry;
}

class ConvProblem final : public DotProblem {
 public:
  explicit ConvProblem(const ConvShape& shape) : DotProblem(geometry_of(shape)), shape_(shape) {
    const InputBox box = input_box(shape);
    padded_elements_ =
        product(std::array{box.images, box.padded[0], box.padded[1], box.padded[2], box.channels});
  }

  std::string text() const override { return conv_text(shape_); }
  const void* shape() const override { return &shape_; }
  Features features() const override {
    return volumes.when(shape_.rank == 3) | shape_.epilogue.features();
  }
  // Every tap counts, on padding too, which is how published figures count.
  double operations() const override {
    const Index Axis::* strided = shape_.transposed ? &Axis::in : &Axis::out;
    const Index weights =
        shape_.out_channels * shape_.taps() * (shape_.in_channels / shape_.groups);
    return 2 * static_cast<double>(weights) *
           static_cast<double>(shape_.batch * shape_.d.*strided * shape_.h.*strided *
                               shape_.w.*strided);
  }
  // Without the taps that fall on padding, and with Winograd's saving.
  double least_operations(const Arithmetic& arithmetic) const override {
    double least = operations();
    for (const Axis& axis : shape_.axes()) {
      const auto [strided, dense] =
          shape_.transposed ? std::pair(axis.in, axis.out) : std::pair(axis.out, axis.in);
      const Index last = std::min<Index>(axis.kernel, 1024);
      double inside = 0;
      for (Index tap = 0; tap < last; ++tap) {
        const auto step = static_cast<double>(axis.stride);
        const auto start = static_cast<double>(tap * axis.dilation - axis.pad);
        const double first = std::max(std::ceil(-start / step), 0.0);
        inside += std::max(std::min(std::ceil((static_cast<double>(dense) - start) / step),
                                    static_cast<double>(strided)) -
                               first,
                           0.0);
      }
      least *= inside / static_cast<double>(strided * axis.kernel);
    }
    const double tile = suits_winograd(shape_) ? arithmetic.winograd : 0;
    return tile == 0 ? least : std::min(least, operations() * std::pow((tile + 2) / (3 * tile), 2));
  }

  double scratch_elements() const override {
    double phases = 1;
    for (const Axis& axis : shape_.axes()) {
      if (shape_.transposed) phases *= static_cast<double>(std::min(axis.stride, axis.out));
    }
    return (input_box(shape_).needs_copy() ? static_cast<double>(padded_elements_) : 0) +
           phases * sizeof(Product) / sizeof(float);
  }

  Expectation reference(const Probe& probe, const Inputs& inputs,
                        const Numerics& numerics) const override {
    const bool is_winograd =
        numerics.arithmetic.winograd != 0 && !numerics.quantized() && suits_winograd(shape_);
    Probe whole = probe;
    whole.sampled &= !is_winograd;
    Expectation expected = DotProblem::reference(whole, inputs, numerics);
    if (is_winograd) {
      if (!expected.positions.empty())
        throw std::runtime_error("a Winograd output this large cannot be checked");
      allow_for_winograd(shape_, inputs, arithmetic_for(probe, numerics), expected);
    }
    return expected;
  }

  std::vector<std::string> simpler() const override {
    std::vector<std::string> texts;
    const auto propose = [&](auto change) {
      ConvShape shape = shape_;
      change(shape);
      texts.push_back(conv_text(shape));
    };
    if (shape_.rank > 1) propose([](ConvShape& s) { --s.rank; });
    for (const Epilogue& epilogue : shape_.epilogue.simpler()) {
      propose([&](ConvShape& s) { s.epilogue = epilogue; });
    }
    for (const Index batch : smaller_sizes(shape_.batch)) {
      propose([&](ConvShape& s) { s.batch = batch; });
    }
    for (const Index groups : smaller_sizes(shape_.groups)) {
      propose([&](ConvShape& s) {
        s.in_channels = s.in_channels / s.groups * groups;
        s.out_channels = s.out_channels / s.groups * groups;
        s.groups = groups;
      });
    }
    for (const auto channels : {&ConvShape::in_channels, &ConvShape::out_channels}) {
      for (const Index size : smaller_sizes(shape_.*channels / shape_.groups)) {
        propose([&](ConvShape& s) { s.*channels = size * s.groups; });
      }
    }
    for (const auto which : {&ConvShape::d, &ConvShape::h, &ConvShape::w}) {
      for (const Axis& axis : simpler_axes(shape_.*which)) {
        propose([&](ConvShape& s) { s.*which = axis; });
      }
    }
    return texts;
  }

  // Channels count within one group, so that any value is valid.
  std::vector<NamedSize> sizes() const override {
    const ConvShape& s = shape_;
    std::vector<NamedSize> sizes{{"mb", s.batch, kLongAxis},
                                 {"g", s.groups, kLongAxis},
                                 {"ic", s.in_channels / s.groups, kLongAxis},
                                 {"oc", s.out_channels / s.groups, kLongAxis}};
    sizes.append_range(window_sizes(s));
    return sizes;
  }
  std::string resized(std::span<const Index> values) const override {
    ConvShape other = shape_;
    other.batch = values[0];
    other.groups = values[1];
    other.in_channels = values[1] * values[2];
    other.out_channels = values[1] * values[3];
    resize_windows(values.subspan(4), other);
    return conv_text(other);
  }

 private:
  Lowering dense_lowering() const override { return lower(shape_); }

  std::vector<Axis> simpler_axes(const Axis& old) const {
    std::vector<Axis> axes;
    const auto add = [&](Axis axis, Index trailing) {
      axis.out = output_size(axis, trailing, shape_.transposed);
      if (axis != old) axes.push_back(axis);
    };
    const Index trailing = shape_.trailing_pad(old);
    for (const auto field :
         {&Axis::in, &Axis::kernel, &Axis::stride, &Axis::dilation, &Axis::pad}) {
      for (const Index size : smaller_sizes(old.*field, field == &Axis::pad ? 0 : 1)) {
        Axis axis = old;
        axis.*field = size;
        add(axis, trailing);
      }
    }
    for (const Index less : smaller_sizes(trailing, 0)) add(old, less);
    return axes;
  }

  ConvShape shape_;
  Index padded_elements_ = 0;
};

}  // namespace

template <bool kTransposed>
const Op& Convolution<kTransposed>::op() {
  static constexpr Op kOp{
      kTransposed ? "deconv" : "conv",
      [](Descriptor& descriptor, Index batch) -> std::unique_ptr<Problem> {
        ConvShape shape = parse_conv(descriptor, kTransposed);
        if (batch != 0) shape.batch = batch;
        return std::make_unique<ConvProblem>(shape);
      },
      [](std::uint64_t seed) { return conv_edges(kTransposed, seed); },
      1,
      {},
      [](std::uint64_t seed) { return further_conv_edges(op(), kTransposed, seed); }};
  return kOp;
}

template struct Convolution<false>;
template struct Convolution<true>;

}  // namespace kg
