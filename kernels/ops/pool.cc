#include <kernelgate/ops/pool.h>

#include <fmt/format.h>

#include <kernelgate/error.h>
#include <kernelgate/sweep.h>

#include "kernels/core/real_problem.h"
#include "kernels/ops/conv/text.h"
#include "kernels/probes/names.h"

namespace kg {
namespace {

std::string text_of(const PoolShape& shape) {
  return fmt::format("mb{}ic{}{}{}", shape.batch, shape.in_channels, axes_text(shape),
                     std::array{"", ",avg", ",avg_pad"}.at(static_cast<std::size_t>(shape.kind)));
}

class PoolProblem final : public RealProblem {
 public:
  explicit PoolProblem(const PoolShape& shape) : shape_(shape) {
    const Signature operands = signature({});
    product(std::array{shape.d.kernel, shape.h.kernel, shape.w.kernel, operands.output.size()});
    operands.inputs[0].size();  // Both refuse an overflow.
  }

  std::string text() const override { return text_of(shape_); }
  const void* shape() const override { return &shape_; }
  Features features() const override {
    return volumes.when(shape_.rank == 3) | averages.when(shape_.kind != PoolKind::max);
  }
  double operations() const override {
    return RealProblem::operations() * static_cast<double>(shape_.taps());
  }
  // Windows can share their partial results.
  double least_operations(const Arithmetic&) const override { return RealProblem::operations(); }

  Signature signature(const Numerics& numerics) const override {
    const auto image = [&](const char* name, Format format, Index Axis::* size) {
      Operand operand{.name = name,
                      .format = format,
                      .dims = {shape_.batch},
                      .channels = Operand::Channels::image};
      for (int i = 3 - shape_.rank; i < 3; ++i) operand.dims.push_back(shape_.axes().at(i).*size);
      operand.dims.push_back(shape_.in_channels);
      return operand;
    };
    return {{image("x", numerics.input, &Axis::in)}, image("y", numerics.output, &Axis::out)};
  }

  std::vector<std::string> simpler() const override {
    const PoolShape& s = shape_;
    return smaller_shapes(
        {s.batch, s.in_channels, s.d.in, s.h.in, s.w.in, s.d.kernel, s.h.kernel, s.w.kernel},
        [&](const std::vector<Index>& sizes) {
          PoolShape other = s;
          other.batch = sizes[0];
          other.in_channels = sizes[1];
          for (std::size_t i = 0; Axis* axis : {&other.d, &other.h, &other.w}) {
            const Index trailing = s.trailing_pad(*axis);
            axis->in = sizes[2 + i];
            axis->kernel = sizes[5 + i++];
            axis->out = output_size(*axis, trailing, false);
          }
          return text_of(other);
        });
  }

 private:
  std::vector<Probe> float_probes() const override {
    return {{kNormalProbe, true}, {kNegativeProbe, true}, {kNonFiniteProbe}};
  }
  bool keeps_quantization() const override { return true; }

  // The input pixels of one image that an output pixel reads.
  std::vector<Index> window_of(Index pixel) const {
    std::vector<Index> sources{0};
    Index inner = shape_.d.out * shape_.h.out * shape_.w.out;
    for (const Axis& axis : shape_.axes()) {
      inner /= axis.out;
      std::vector<Index> deeper;
      for (const Index outer : sources) {
        for (Index tap = 0; tap < axis.kernel; ++tap) {
          const Index at = pixel / inner % axis.out * axis.stride + tap * axis.dilation - axis.pad;
          if (at >= 0 && at < axis.in) deeper.push_back(outer * axis.in + at);
        }
      }
      sources = std::move(deeper);
    }
    return sources;
  }

  void add_window(const double* channel, const std::vector<Index>& window,
                  const Arithmetic& arithmetic, Expectation& expected) const {
    double highest = -HUGE_VAL;
    double sum = 0;
    double squares = 0;
    for (const Index source : window) {
      const double x = channel[source * shape_.in_channels];
      if (x > highest || std::isnan(x)) highest = x;
      sum += x;
      squares += x * x;
    }
    const auto terms = static_cast<double>(window.size());
    const double count = shape_.kind == PoolKind::avg_pad ? static_cast<double>(shape_.taps())
                                                          : std::max(terms, 1.0);
    const double relative =
        unit_roundoff(arithmetic.accumulator) * (1 + error_growth(terms, arithmetic)) +
        narrowing_roundoff(arithmetic);
    const bool is_max = shape_.kind == PoolKind::max;
    add_output(is_max ? highest : sum / count,
               is_max ? 0 : relative * std::sqrt(sum * sum + squares) / count,
               std::isfinite(squares), arithmetic, expected);
    if (window.empty() && shape_.kind != PoolKind::avg_pad) expected.sigmas.back() = kUnspecified;
  }

  Expectation expect(const Reals& inputs, const Arithmetic& arithmetic) const override {
    const Index pixels = shape_.d.out * shape_.h.out * shape_.w.out;
    Expectation expected;
    for (Index pixel = 0; pixel < shape_.batch * pixels; ++pixel) {
      const std::vector<Index> window = window_of(pixel % pixels);
      const double* image = &inputs[0][pixel / pixels * (std::ssize(inputs[0]) / shape_.batch)];
      for (Index c = 0; c < shape_.in_channels; ++c)
        add_window(image + c, window, arithmetic, expected);
    }
    return expected;
  }

  PoolShape shape_;
};

std::unique_ptr<Problem> parse(Descriptor& descriptor, Index batch) {
  const bool avg = descriptor.take_flag("avg");
  const bool avg_pad = descriptor.take_flag("avg_pad");
  if (int{avg} + int{avg_pad} + int{descriptor.take_flag("max")} > 1)
    throw InputError("give only one of max, avg and avg_pad");
  PoolShape shape{parse_pooling(descriptor), avg       ? PoolKind::avg
                                             : avg_pad ? PoolKind::avg_pad
                                                       : PoolKind::max};
  if (batch != 0) shape.batch = batch;
  return std::make_unique<PoolProblem>(shape);
}

std::vector<std::string> edges(std::uint64_t seed) {
  std::vector<std::string> texts;
  const Levels kernels{1, 2, 3, 4};
  const Levels steps{1, 2, 3};
  const Levels pads{0, 1, 2};
  for (const Levels& row : pairwise({pads,
                                     {1, 2},
                                     varied({1, 3, 8, 15, 16, 17, 33, 64, 65, 130}, seed),
                                     varied({1, 5, 12}, seed),
                                     varied({2, 7, 16}, seed),
                                     kernels,
                                     kernels,
                                     steps,
                                     steps,
                                     pads,
                                     pads,
                                     pads,
                                     pads,
                                     {1, 1, 2}},
                                    seed)) {
    PoolShape shape{{.batch = row[1], .in_channels = row[2]}, static_cast<PoolKind>(row[0])};
    for (std::size_t i = 0; Axis* axis : {&shape.h, &shape.w}) {
      *axis = {.in = row[3 + i],
               .kernel = row[5 + i],
               .stride = row[7 + i],
               .pad = std::min(row[9 + i], row[5 + i] - 1),
               .dilation = row[13]};
      axis->out = output_size(*axis, std::min(row[11 + i++], axis->kernel - 1), false);
    }
    if (shape.h.out > 0 && shape.w.out > 0) texts.push_back(text_of(shape));
  }
  for (const char* kind : {"", ",avg", ",avg_pad"}) {
    for (const char* shape : {"mb2ic70ih7,global", "mb1ic3ih65,global", "mb1ic19iw33kw3sw2pw1",
                              "mb1ic5id6kd3sd2pd1", "mb65537ic1iw2kw2"}) {
      texts.push_back(std::string(shape) + kind);
    }
  }
  return texts;
}

}  // namespace

const Op& Pool::op() {
  static constexpr Op kOp{"pool", parse, edges};
  return kOp;
}

}  // namespace kg
