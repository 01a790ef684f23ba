#include "cpu/simd/sliding_conv.h"

#include <bit>
#include <cstring>
#include <memory>
#include <set>

#include "cpu/simd/loops.h"
#include "kernels/dot/lowering.h"

namespace kg::simd {
namespace {

constexpr Index kBandLines = 16;

template <class Input>
class SlidingConv {
 public:
  SlidingConv(const MicroKernels<Input>& kernels, const ConvShape& shape,
              const Constants<Input>& constants, Context& context)
      : kernels_(kernels),
        s_(shape),
        context_(context),
        group_(shape.in_channels / shape.groups),
        finish_(constants.finish),
        padding_(shape.in_channels) {
    std::memset(padding_.data(), constants.input_zero, padding_.size() * sizeof(Input));
    for (const Phase& d : phases_of(s_.d, s_.transposed)) {
      for (const Phase& h : phases_of(s_.h, s_.transposed)) {
        for (const Phase& w : phases_of(s_.w, s_.transposed)) add_phase({d, h, w}, constants);
      }
    }
    // Down the image, so that a strip finds most of its rows in L1.
    std::ranges::stable_sort(jobs_, {}, [](const Job& job) {
      return std::tuple(job.line / kBandLines, job.strip, job.line);
    });
    pointers_ = context.workspace<const Input*>(most_sources_ * context.threads());
  }

  void run(const Input* input, Input* output) const {
    const Index jobs = std::ssize(jobs_);
    in_parts(context_, s_.batch * jobs, kGrain / (parts_[0].kernel.pixels * s_.in_channels),
             [&](Index first, Index end, int thread) {
               for (Index image = first / jobs; image * jobs < end; ++image) {
                 const Input* from = input + image * s_.d.in * s_.h.in * s_.w.in * s_.in_channels;
                 Input* to = output + image * s_.d.out * s_.h.out * s_.w.out * s_.in_channels;
                 for (Index i = std::max<Index>(first - image * jobs, 0);
                      i < std::min(end - image * jobs, jobs); ++i) {
                   const Job& job = jobs_[i];
                   const Part& part = parts_[job.part];
                   part.kernel.run({from + job.input, padding_.data(), job.sources,
                                    pointers_ + thread * most_sources_, part.segments,
                                    to + job.output, part.output_step, job.pixels, s_.in_channels,
                                    group_, part.packed, finish_});
                 }
               }
             });
  }

 private:
  using Sum = SumOf<Input>;
  using Phases = std::array<Phase, 3>;

  // Neighbouring taps along w, as offsets from an output's own place.
  struct Segment {
    std::array<Index, 3> input;
    std::vector<Index> weights;  // Of each tap, in one filter. None if it only fills a quad.
  };

  // One phase.
  struct Part {
    SlidingKernel<Input> kernel;
    Index segments, output_step;
    const Sum* packed;
  };

  struct Job {
    std::size_t part;
    Index line, strip;
    const Index* sources;
    Index input, output, pixels;
  };

  void add_phase(Phases phases, const Constants<Input>& constants) {
    std::vector<Product::Tap>& across = phases[2].taps;
    std::ranges::sort(across, {}, &Product::Tap::input);
    const bool is_dense =
        !across.empty() && across.back().input - across.front().input + 1 == std::ssize(across);
    auto kernel = kernels_.sliding(is_dense ? std::ssize(across) : 0, phases[2].in_step, group_ > 1,
                                   phases[2].count, s_.in_channels);
    const Index taps = kernel.run != nullptr ? std::ssize(across) : 1;
    if (taps == 1) kernel = kernels_.sliding(1, 1, group_ > 1, phases[2].count, s_.in_channels);

    std::vector<Segment> segments;
    for (const Product::Tap& d : phases[0].taps) {
      for (const Product::Tap& h : phases[1].taps) {
        for (Index i = 0; i < std::ssize(across); ++i) {
          if (i % taps == 0) segments.push_back({{d.input, h.input, across[i].input}, {}});
          segments.back().weights.push_back(
              ((d.weights * s_.h.kernel + h.weights) * s_.w.kernel + across[i].weights) * group_);
        }
      }
    }
    while (kernel.in_quads && segments.size() % 4 != 0)
      segments.push_back({segments.back().input, {}});
    parts_.push_back({kernel, std::ssize(segments), phases[2].out_step * s_.in_channels,
                      pack(segments, taps, kernel.in_quads, constants)});
    // Single taps at any stride are given just the pixels that they read.
    const Index spacing = taps == 1 ? phases[2].in_step : 1;
    const Index window = (kernel.pixels - 1) * phases[2].in_step / spacing + taps;
    most_sources_ = std::max(most_sources_, round_up(window * std::ssize(segments), 16));
    for (Index line = 0; line < phases[0].count * phases[1].count; ++line) {
      for (Index w = 0; w < phases[2].count; w += kernel.pixels) {
        add_job(phases, {line / phases[1].count, line % phases[1].count, w}, segments, window,
                spacing);
      }
    }
  }

  void add_job(const Phases& phases, const std::array<Index, 3>& at,
               const std::vector<Segment>& segments, Index window, Index spacing) {
    const auto axes = s_.axes();
    Index input = 0;
    Index output = 0;
    for (std::size_t i = 0; i < 3; ++i) {
      input = input * axes[i].in + std::min(at[i] * phases[i].in_step, axes[i].in - 1);
      output = output * axes[i].out + phases[i].first + at[i] * phases[i].out_step;
    }
    std::vector<Index> sources;
    for (const Segment& segment : segments) {
      for (Index pixel = 0; pixel < window; ++pixel) {
        Index source = 0;
        for (std::size_t i = 0; i < 3 && source >= 0; ++i) {
          const Index place =
              at[i] * phases[i].in_step + segment.input[i] + (i == 2 ? pixel * spacing : 0);
          source = place >= 0 && place < axes[i].in ? source * axes[i].in + place : -1;
        }
        sources.push_back(source < 0 ? kPadding : (source - input) * s_.in_channels);
      }
    }
    const Index pixels = parts_.back().kernel.pixels;
    jobs_.push_back({parts_.size() - 1, at[0] * s_.h.out + at[1], at[2],
                     patterns_.insert(std::move(sources)).first->data(), input * s_.in_channels,
                     output * s_.in_channels, std::min(pixels, phases[2].count - at[2])});
  }

  // What one lane multiplies by in the kernel's step `row`.
  Sum lane_weights(const WeightOf<Input>* filter, const std::vector<Segment>& segments, Index taps,
                   Index row) const {
    const Index units = std::is_integral_v<Input> ? divide_up(group_, 4) : group_;
    const auto weight = [&](Index i) {
      return filter[segments[row / taps / units].weights[row % taps] +
                    row / taps % units * (group_ / units) + i];
    };
    if constexpr (std::is_integral_v<Input>) {
      std::array<std::int8_t, 4> quad{};
      for (Index i = 0; i < 4; ++i) {
        if (group_ > 1) quad[i] = weight(i);
        if (group_ > 1) continue;
        const Segment& segment = segments[row / taps * 4 + i];
        if (!segment.weights.empty()) quad[i] = filter[segment.weights[row % taps]];
      }
      return std::bit_cast<Sum>(quad);
    } else {
      return widened<Input>(weight(0));
    }
  }

  const Sum* pack(const std::vector<Segment>& segments, Index taps, bool in_quads,
                  const Constants<Input>& constants) {
    const Index lanes = kernels_.lanes * (in_quads ? 2 : 1);
    const Index rows =
        2 + std::ssize(segments) * taps * group_ / (std::is_integral_v<Input> ? 4 : 1);
    Sum* const packed = context_.allocate<Sum>(round_up(s_.in_channels, lanes) * rows);
    for (Index i = 0; i < round_up(s_.in_channels, lanes); ++i) {
      const Index lane = i % kernels_.lanes;
      const Index channel =
          std::min(i / lanes * lanes, s_.in_channels - lanes) +
          (in_quads ? lane / 4 * 8 + i % lanes / kernels_.lanes * 4 + lane % 4 : lane);
      const WeightOf<Input>* filter = constants.weights + channel * s_.taps() * group_;
      Sum* const column = packed + i / lanes * lanes * rows + i % lanes;
      column[0] = constants.bias[channel];
      column[lanes] = std::bit_cast<Sum>(constants.multiplier[channel]);
      for (Index row = 0; row + 2 < rows; ++row)
        column[(row + 2) * lanes] = lane_weights(filter, segments, taps, row);
      for (const Segment& segment : segments) {
        for (Index k = 0; k < std::ssize(segment.weights) * group_; ++k) {
          fold_zero_point<Input>(column[0], constants.input_zero,
                                 filter[segment.weights[k / group_] + k % group_]);
        }
      }
    }
    return packed;
  }

  MicroKernels<Input> kernels_;
  ConvShape s_;
  Context& context_;
  Index group_;
  Finish finish_;
  std::vector<Input> padding_;
  std::vector<Part> parts_;
  std::vector<Job> jobs_;  // Of one image.
  std::set<std::vector<Index>>
      patterns_;  // Of sources; all strips away from the borders share one.
  Index most_sources_ = 16;
  const Input** pointers_ = nullptr;
};

}  // namespace

template <class Input>
Runner<Input> sliding_conv(const MicroKernels<Input>& kernels, const ConvShape& shape,
                           const Constants<Input>& constants, Context& context) {
  const Index group = shape.in_channels / shape.groups;
  const bool fills_lanes =
      shape.in_channels == shape.out_channels &&
      shape.in_channels >= kernels.lanes * (std::is_integral_v<Input> && group == 1 ? 2 : 1) &&
      group < kernels.lanes && kernels.lanes % group == 0 &&
      (!std::is_integral_v<Input> || group != 2);
  if (!fills_lanes) return {};
  const auto conv = std::make_shared<SlidingConv<Input>>(kernels, shape, constants, context);
  return [conv](const Input* input, Input* output) { conv->run(input, output); };
}

template Runner<float> sliding_conv(const MicroKernels<float>&, const ConvShape&,
                                    const Constants<float>&, Context&);
template Runner<BFloat16> sliding_conv(const MicroKernels<BFloat16>&, const ConvShape&,
                                       const Constants<BFloat16>&, Context&);
template Runner<std::uint8_t> sliding_conv(const MicroKernels<std::uint8_t>&, const ConvShape&,
                                           const Constants<std::uint8_t>&, Context&);

}  // namespace kg::simd
