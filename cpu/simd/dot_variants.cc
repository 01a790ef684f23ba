// Matmul, conv and deconv on Highway, for each type and instruction set.
#include <cstring>
#include <memory>
#include <ranges>

#include <kernelgate/ops/matmul.h>

#include "cpu/simd/blocked_conv.h"
#include "cpu/simd/instruction_sets.h"
#include "cpu/simd/loops.h"
#include "cpu/simd/packed_product.h"
#include "cpu/simd/sliding_conv.h"
#include "kernels/dot/lowering.h"

namespace kg::simd {
namespace {

template <class Input, class Args>
Runner<Input> plan(const std::vector<Build<Input>>& builds, const Args& args, Context& context) {
  const MicroKernels<Input> kernels = builds.back().kernels();
  Lowering lowering = lower(args.shape);
  const auto constants = constants_of<Input>(args, args.weights(), args.shape.epilogue,
                                             lowering.groups * lowering.columns);
  if constexpr (std::is_same_v<decltype(args.shape), const ConvShape&>) {
    // A few channels fill only the vectors of a narrower instruction set, which this CPU has too.
    for (const Build<Input>& build : builds | std::views::reverse) {
      if (auto sliding = sliding_conv(build.kernels(), args.shape, constants, context))
        return sliding;
    }
    if (auto blocked = blocked_conv(kernels, args.shape, constants, context)) return blocked;
  }
  const auto product =
      std::make_shared<PackedProduct<Input>>(kernels, std::move(lowering), constants, context);
  return [product](const Input* input, Input* output) { product->run(input, output); };
}

// One pixel's block of four channels, of which the last block may have fewer.
template <bool kToBlocks, class T>
void move_block(const T* from, T* to, Index dense, Index blocked, Index channels_left) {
  const T* const source = from + (kToBlocks ? dense : blocked);
  T* const target = to + (kToBlocks ? blocked : dense);
  if (channels_left >= 4) {
    std::memcpy(target, source, 4 * sizeof(T));
    return;
  }
  std::copy_n(source, channels_left, target);
  if (kToBlocks) std::fill(target + channels_left, target + 4, T{});
}

// Between [image, pixel, channel] and [image, channel / 4, pixel, 4], a few pixels at a time.
template <bool kToBlocks, class T>
void rearrange(const T* from, T* to, Index images, Index pixels, Index channels, Context& context) {
  constexpr Index kPixels = 16;
  const Index strips = divide_up(pixels, kPixels);
  const auto move_strips = [=](Index first, Index end, int) {
    for (Index strip = first; strip < end; ++strip) {
      const Index image = strip / strips;
      const Index start = strip % strips * kPixels;
      for (Index c = 0; c < channels; c += 4) {
        for (Index pixel = start; pixel < std::min(start + kPixels, pixels); ++pixel) {
          move_block<kToBlocks>(from, to, (image * pixels + pixel) * channels + c,
                                (image * round_up(channels, 4) + c) * pixels + 4 * pixel,
                                channels - c);
        }
      }
    }
  };
  in_parts(context, images * strips, kGrain / (kPixels * channels), move_strips);
}

template <class Input>
Runner<Input> on_blocked_layout(const Runner<Input>& dense, const ConvShape& s, Context& context) {
  const Index ins = s.d.in * s.h.in * s.w.in;
  const Index outs = s.d.out * s.h.out * s.w.out;
  auto* x = context.workspace<Input>(s.batch * ins * s.in_channels);
  auto* y = context.workspace<Input>(s.batch * outs * s.out_channels);
  return [=, &context](const Input* input, Input* output) {
    rearrange<false>(input, x, s.batch, ins, s.in_channels, context);
    dense(x, y);
    rearrange<true>(y, output, s.batch, outs, s.out_channels, context);
  };
}

// For the last of `builds`.
template <class OpType, class Input>
void add(const std::vector<Build<Input>>& builds, Layout layout = Layout::nhwc) {
  const Build<Input>& build = builds.back();
  register_variant(Variant<OpType, Input, WeightOf<Input>, Input>{
      .name =
          precision_of<Input>() + (layout == Layout::nhwc ? "_" : "_nc4hw4_") + build.target.name,
      .target = build.target,
      // The bf16 instructions treat subnormal numbers as zero.
      .arithmetic = {.flush_to_zero = std::string_view(build.target.name) == avx512_bf16.name,
                     .rounding =
                         std::is_integral_v<Input> ? Rounding::half_even : Rounding::nearest},
      .supports = every_shape,
      .layout = layout,
      .prepare = [builds, layout](auto& constants, Context& context) {
        Runner<Input> runner = plan(builds, constants, context);
        if constexpr (!std::is_same_v<OpType, MatMul>) {
          if (layout == Layout::nc4hw4)
            runner = on_blocked_layout(runner, constants.shape, context);
        }
        static_cast<void>(layout);
        return [runner](auto& x) { runner(x.input(), x.output()); };
      }});
}

template <class Input>
void add_all(const std::vector<Build<Input>>& builds) {
  for (const Build<Input>& build : builds) {
    const std::vector<Build<Input>> usable(builds.data(), &build + 1);
    add<MatMul>(usable);
    // fp16 pays only where weights are read once, which a convolution's are not.
    if constexpr (!std::is_same_v<Input, Half>) {
      add<Conv>(usable);
      add<Deconv>(usable);
      const bool is_main =
          std::string_view(build.target.name) == avx2.name || &build == &builds.back();
      if (sizeof(Input) == 2 || !is_main) continue;
      add<Conv>(usable, Layout::nc4hw4);
      add<Deconv>(usable, Layout::nc4hw4);
    }
  }
}

[[maybe_unused]] const bool kRegistered = (add_all(f32_builds()), add_all(bf16_builds()),
                                           add_all(f16_builds()), add_all(int8_builds()), true);

}  // namespace
}  // namespace kg::simd
