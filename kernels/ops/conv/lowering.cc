#include "kernels/dot/lowering.h"

#include <algorithm>

#include <kernelgate/ops/conv.h>

namespace kg {
namespace {

// Bounds on the input coordinates that any output reads.
std::pair<Index, Index> reach(const Axis& axis, bool transposed) {
  if (!transposed) return {-axis.pad, (axis.out - 1) * axis.stride + axis.extent() - 1 - axis.pad};
  return {(axis.pad - axis.extent() + 1) / axis.stride, (axis.out - 1 + axis.pad) / axis.stride};
}

Product product_of(const ConvShape& shape, const InputBox& box,
                   const std::array<const Phase*, 3>& phases) {
  const auto axes = shape.axes();
  Product part{.taps = {{}}, .run = shape.in_channels / shape.groups};
  Offsets step{shape.in_channels, shape.out_channels};
  Index weight_step = part.run;
  for (int i = 2; i >= 0; --i) {
    const Phase& phase = *phases[i];
    part.dims[i + 1] = {phase.count, {phase.in_step * step.input, phase.out_step * step.output}};
    part.origin.output += phase.first * step.output;
    std::vector<Product::Tap> taps;
    for (const Product::Tap& outer : phase.taps) {
      for (const Product::Tap& inner : part.taps) {
        taps.push_back({inner.input + (outer.input + box.before[i]) * step.input,
                        inner.weights + outer.weights * weight_step});
      }
    }
    part.taps = std::move(taps);
    // Neighbouring taps of a dense convolution are one long run, which helps with few channels.
    if (i == 2 && !shape.transposed && shape.groups == 1 && shape.w.dilation == 1) {
      part.run *= shape.w.kernel;
      part.taps.resize(1);
    }
    step = {step.input * box.padded[i], step.output * axes[i].out};
    weight_step *= axes[i].kernel;
  }
  part.dims[0] = {shape.batch, step};
  return part;
}

}  // namespace

std::vector<Phase> phases_of(const Axis& axis, bool transposed) {
  std::vector<Phase> phases;
  if (!transposed) {
    phases.push_back({0, axis.out, axis.stride, 1, {}});
    for (Index k = 0; k < axis.kernel; ++k)
      phases[0].taps.push_back({k * axis.dilation - axis.pad, k});
    return phases;
  }
  for (Index first = 0; first < std::min(axis.stride, axis.out); ++first) {
    phases.push_back(
        {first, (axis.out - first + axis.stride - 1) / axis.stride, 1, axis.stride, {}});
  }
  for (Index k = 0; k < axis.kernel; ++k) {
    const Index lands = k * axis.dilation - axis.pad;
    const Index first = (lands % axis.stride + axis.stride) % axis.stride;
    if (first < axis.out) phases[first].taps.push_back({(first - lands) / axis.stride, k});
  }
  return phases;
}

InputBox input_box(const ConvShape& shape) {
  InputBox box{.images = shape.batch,
               .channels = shape.in_channels,
               .image_step = shape.d.in * shape.h.in * shape.w.in * shape.in_channels,
               .pixel_step = shape.in_channels};
  const auto axes = shape.axes();
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto [lowest, highest] = reach(axes[i], shape.transposed);
    box.size[i] = axes[i].in;
    box.before[i] = std::max<Index>(-lowest, 0);
    box.padded[i] = box.before[i] + std::max(axes[i].in, highest + 1);
  }
  return box;
}

Lowering lower(const ConvShape& shape) {
  Lowering lowering{.box = input_box(shape),
                    .groups = shape.groups,
                    .columns = shape.out_channels / shape.groups,
                    .column_step = shape.taps() * shape.in_channels / shape.groups};
  const auto along_h = phases_of(shape.h, shape.transposed);
  const auto along_w = phases_of(shape.w, shape.transposed);
  for (const Phase& d : phases_of(shape.d, shape.transposed)) {
    for (const Phase& h : along_h) {
      for (const Phase& w : along_w) {
        lowering.products.push_back(product_of(shape, lowering.box, {&d, &h, &w}));
      }
    }
  }
  return lowering;
}

}  // namespace kg
