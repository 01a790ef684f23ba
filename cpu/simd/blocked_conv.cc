#include "cpu/simd/blocked_conv.h"

#include <cmath>
#include <cstring>
#include <memory>

#include "cpu/simd/loops.h"
#include "cpu/simd/packed_product.h"
#include "kernels/dot/lowering.h"

namespace kg::simd {
namespace {

constexpr Index kMostStride = 32, kMostExtent = 128;

// One axis of the dense convolution. Its output n holds the outputs from `first + n * size` on.
struct BlockedAxis {
  Axis old, dense;
  bool transposed;
  Index size, first = 0;

  BlockedAxis(const Axis& axis, bool is_transposed, Index steps)
      : old(axis),
        dense(axis),
        transposed(is_transposed),
        size(is_transposed ? steps * axis.stride : steps) {
    dense.dilation = 1;
    dense.stride = transposed ? steps : steps * axis.stride;
    dense.kernel = (steps - 1) * axis.stride + axis.extent();
    if (transposed) {
      // Starting a block where tap 0 lands gives all its phases the same inputs.
      first = -((axis.pad % axis.stride + axis.stride) % axis.stride);
      dense.kernel = divide_up(axis.extent(), axis.stride) + steps - 1;
      dense.pad = dense.kernel - steps - (axis.pad + first) / axis.stride;
    }
    dense.out = divide_up(axis.out - first, size);
  }

  // The old tap that joins an output of the block to an input of the window, or -1.
  Index tap(Index output, Index input) const {
    const Index reach = transposed ? output + first + old.pad + (dense.pad - input) * old.stride
                                   : input - output * old.stride;
    return reach >= 0 && reach < old.extent() && reach % old.dilation == 0 ? reach / old.dilation
                                                                           : -1;
  }

  bool has_gaps() const {
    return size * dense.kernel != (transposed ? size / old.stride : size) * old.kernel;
  }
};

struct Blocking {
  BlockedAxis h, w;

  // A gap becomes a zero weight, which turns an Inf or a NaN into a NaN in outputs that do not read
  // it.
  template <class Input>
  bool spreads_nan() const {
    return !std::is_integral_v<Input> && (h.has_gaps() || w.has_gaps());
  }

  ConvShape dense(ConvShape shape) const {
    shape.transposed = false;
    shape.out_channels *= h.size * w.size;
    shape.h = h.dense;
    shape.w = w.dense;
    return shape;
  }
};

// In multiplications of a vector, with a few for finishing each one. Narrow tiles wait for loads.
template <class Input>
double cost_of(const ConvShape& shape, const MicroKernels<Input>& kernels) {
  const Lowering lowering = lower(shape);
  const auto vectors = static_cast<double>(divide_up(lowering.columns, kernels.lanes));
  double cost = 0;
  for (const Product& product : lowering.products) {
    const auto steps = static_cast<double>(std::ssize(product.taps) *
                                           (divide_up(product.run, kPerUnit<Input>) + 1));
    cost += static_cast<double>(product.rows()) * (steps + 8) * (vectors + 0.25);
  }
  return cost;
}

template <class Input>
std::optional<Blocking> best_blocking(const ConvShape& shape, const MicroKernels<Input>& kernels) {
  std::optional<Blocking> best;
  double least = 0.9 * cost_of(shape, kernels);
  for (const Index down : {1, 2, 4}) {
    for (const Index across : {1, 2, 3, 4, 5, 8}) {
      const Blocking blocking{{shape.h, shape.transposed, down},
                              {shape.w, shape.transposed, across}};
      const ConvShape dense = blocking.dense(shape);
      const double copy =
          16 + static_cast<double>(blocking.w.size * shape.out_channels * sizeof(Input)) /
                   (blocking.spreads_nan<Input>() ? 6 : 16);
      const double cost =
          cost_of(dense, kernels) +
          copy * static_cast<double>(dense.batch * dense.h.out * dense.w.out * blocking.h.size);
      if (cost < least) best = blocking;
      least = std::min(least, cost);
    }
  }
  return best;
}

template <class Input>
bool has_nan(const Input* values, Index count) {
  int found = 0;
  for (Index i = 0; i < count; ++i) {
    if constexpr (std::is_same_v<Input, float>) found |= std::isnan(values[i]) ? 1 : 0;
    if constexpr (std::is_same_v<Input, BFloat16>)
      found |= (values[i].bits & 0x7fffU) > 0x7f80U ? 1 : 0;
  }
  return found != 0;
}

template <class Input>
void scatter(const Blocking& blocking, Index channels, const Input* rows, Index first, Index count,
             Input* output) {
  const auto& [h, w] = blocking;
  for (Index line = first / w.dense.out; line * w.dense.out < first + count; ++line) {
    const Index begin = std::max<Index>(first - line * w.dense.out, 0);
    const Index end = std::min(first + count - line * w.dense.out, w.dense.out);
    for (Index down = 0; down < h.size; ++down) {
      const Index y = h.first + line % h.dense.out * h.size + down;
      if (y < 0 || y >= h.old.out) continue;
      Input* const to = output + (line / h.dense.out * h.old.out + y) * w.old.out * channels;
      for (Index block = begin; block < end; ++block) {
        const Index x = w.first + block * w.size;
        const Index skipped = std::max<Index>(-x, 0);
        const Input* from =
            rows +
            (((line * w.dense.out + block - first) * h.size + down) * w.size + skipped) * channels;
        std::memcpy(to + (x + skipped) * channels, from,
                    (std::min(w.size, w.old.out - x) - skipped) * channels * sizeof(Input));
      }
    }
  }
}

}  // namespace

template <class Input>
Runner<Input> blocked_conv(const MicroKernels<Input>& kernels, const ConvShape& shape,
                           const Constants<Input>& constants, Context& context) {
  if (shape.groups > 1 || shape.rank > 2 ||
      std::max(shape.h.stride, shape.w.stride) > kMostStride ||
      std::max(shape.h.extent(), shape.w.extent()) > kMostExtent) {
    return {};
  }
  const auto blocking = best_blocking(shape, kernels);
  if (!blocking) return {};
  const auto& [h, w] = *blocking;
  const ConvShape dense = blocking->dense(shape);
  const Index ins = shape.in_channels;
  std::vector<WeightOf<Input>> weights(dense.out_channels * dense.taps() * ins);
  Constants<Input> spread{weights.data(), {}, {}, constants.finish, constants.input_zero};
  for (Index column = 0; column < dense.out_channels; ++column) {
    const Index channel = column % shape.out_channels;
    const Index pixel = column / shape.out_channels;
    spread.bias.push_back(constants.bias[channel]);
    spread.multiplier.push_back(constants.multiplier[channel]);
    for (Index tap = 0; tap < dense.taps(); ++tap) {
      const Index down = h.tap(pixel / w.size, tap / dense.w.kernel);
      const Index across = w.tap(pixel % w.size, tap % dense.w.kernel);
      if (down < 0 || across < 0) continue;
      std::copy_n(
          constants.weights + (channel * shape.taps() + down * shape.w.kernel + across) * ins, ins,
          &weights[(column * dense.taps() + tap) * ins]);
    }
  }
  const auto product = std::make_shared<PackedProduct<Input>>(
      kernels, lower(dense), spread, context,
      [blocking = *blocking, channels = shape.out_channels](const Input* rows, Index first,
                                                            Index count, Input* output) {
        scatter(blocking, channels, rows, first, count, output);
      });
  if (!blocking->template spreads_nan<Input>())
    return [product](const Input* input, Input* output) { product->run(input, output); };
  const auto exact =
      std::make_shared<PackedProduct<Input>>(kernels, lower(shape), constants, context);
  return [product, exact, count = shape.batch * shape.h.out * shape.w.out * shape.out_channels](
             const Input* input, Input* output) {
    product->run(input, output);
    if (has_nan(output, count)) exact->run(input, output);
  };
}

template Runner<float> blocked_conv(const MicroKernels<float>&, const ConvShape&,
                                    const Constants<float>&, Context&);
template Runner<BFloat16> blocked_conv(const MicroKernels<BFloat16>&, const ConvShape&,
                                       const Constants<BFloat16>&, Context&);
template Runner<std::uint8_t> blocked_conv(const MicroKernels<std::uint8_t>&, const ConvShape&,
                                           const Constants<std::uint8_t>&, Context&);

}  // namespace kg::simd
