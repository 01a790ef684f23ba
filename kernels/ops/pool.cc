#include <kernelgate/ops/pool.h>

#include <fmt/format.h>

#include <kernelgate/error.h>
#include <kernelgate/sweep.h>

#include "kernels/core/real_problem.h"
#include "kernels/ops/conv/text.h"
#include "kernels/ops/conv/window_sizes.h"
#include "kernels/probes/magnitudes.h"
#include "kernels/probes/names.h"

namespace kg {
namespace {

// Without what only ceil mode reaches.
Index padding_after(const PoolShape& shape, std::size_t axis) {
  return shape.trailing_pad(shape.axes().at(axis)) - shape.overhang.at(axis);
}

std::string ceil_text(const PoolShape& shape) {
  if (!shape.overhangs()) return "";
  std::vector<Index> trailing;
  bool is_as_leading = true;
  for (int i = 3 - shape.rank; i < 3; ++i) {
    const Index leading = shape.axes().at(i).pad;
    trailing.push_back(padding_after(shape, i));
    is_as_leading &=
        shape.overhang.at(i) > 0 ? trailing.back() == leading : trailing.back() <= leading;
  }
  return is_as_leading ? ",ceil" : ",ceil,trail=" + sizes_text(trailing);
}

std::string text_of(const PoolShape& shape) {
  return fmt::format("mb{}ic{}{}{}{}", shape.batch, shape.in_channels, axes_text(shape),
                     std::array{"", ",avg", ",avg_pad"}.at(static_cast<std::size_t>(shape.kind)),
                     ceil_text(shape));
}

bool counts_uneven_padding(const PoolShape& shape) {
  if (shape.kind != PoolKind::avg_pad) return false;
  return std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
    return padding_after(shape, axis) > std::max<Index>(shape.axes().at(axis).pad, 0);
  });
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
    return volumes.when(shape_.rank == 3) | averages.when(shape_.kind != PoolKind::max) |
           uneven_padding.when(counts_uneven_padding(shape_)) | ceil_mode.when(shape_.overhangs());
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

  std::vector<NamedSize> sizes() const override {
    std::vector<NamedSize> sizes{{"mb", shape_.batch, kLongAxis},
                                 {"ic", shape_.in_channels, kLongAxis}};
    sizes.append_range(window_sizes(shape_));
    return sizes;
  }
  std::string resized(std::span<const Index> values) const override {
    PoolShape other = shape_;
    other.batch = values[0];
    other.in_channels = values[1];
    resize_windows(values.subspan(2), other);
    return text_of(other);
  }

 private:
  std::vector<Probe> float_probes() const override {
    return {{kNormalProbe, true}, {kNegativeProbe, true}, {kNonFiniteProbe}, magnitudes_probe()};
  }
  // Of one sign, so that a sum overflows where its mean does not.
  Tensor draw_input(const Draw& draw, std::size_t input) const override {
    if (draw.probe != kMagnitudesProbe) return RealProblem::draw_input(draw, input);
    const double scale = draw.magnitude(input) * draw.random.sign(0);
    return draw.reals(input, [scale](const Random& random, Index i) {
      return scale * std::abs(random.normal(i));
    });
  }
  bool keeps_quantization() const override { return true; }

  // Finds the input pixels of one image that an output pixel reads.
  void find_window(const std::array<Index, 3>& output, std::vector<Index>& sources) const {
    const auto axes = shape_.axes();
    const auto each_input = [&](std::size_t i, auto visit) {
      const Axis& axis = axes.at(i);
      for (Index tap = 0; tap < axis.kernel; ++tap) {
        const Index at = output.at(i) * axis.stride + tap * axis.dilation - axis.pad;
        if (at >= 0 && at < axis.in) visit(at);
      }
    };
    sources.clear();
    each_input(0, [&](Index d) {
      each_input(1, [&](Index h) {
        each_input(2, [&](Index w) { sources.push_back((d * shape_.h.in + h) * shape_.w.in + w); });
      });
    });
  }

  void add_window(const double* channel, const std::vector<Index>& window, Index padded_taps,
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
    const double count =
        shape_.kind == PoolKind::avg_pad ? static_cast<double>(padded_taps) : std::max(terms, 1.0);
    const double relative = unit_roundoff(arithmetic.accumulator) + sum_sigma(terms, arithmetic) +
                            narrowing_roundoff(arithmetic);
    const bool is_max = shape_.kind == PoolKind::max;
    add_output(is_max ? highest : sum / count,
               is_max ? 0
                      : relative * std::sqrt(sum * sum + squares) / count +
                            narrowing_underflow(arithmetic),
               std::isfinite(squares), arithmetic, expected);
    if (window.empty() && shape_.kind != PoolKind::avg_pad) expected.sigmas.back() = kUnspecified;
  }

  Expectation expect(const Reals& inputs, const Arithmetic& arithmetic) const override {
    const Index pixels = shape_.d.out * shape_.h.out * shape_.w.out;
    Expectation expected;
    std::vector<Index> window;
    for (Index pixel = 0; pixel < shape_.batch * pixels; ++pixel) {
      const Index line = pixel / shape_.w.out;
      const std::array output{line / shape_.h.out % shape_.d.out, line % shape_.h.out,
                              pixel % shape_.w.out};
      find_window(output, window);
      const Index padded_taps = shape_.padded_taps(output);
      const double* image = &inputs[0][pixel / pixels * (std::ssize(inputs[0]) / shape_.batch)];
      for (Index c = 0; c < shape_.in_channels; ++c)
        add_window(image + c, window, padded_taps, arithmetic, expected);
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
  PoolShape shape = parse_pooling(descriptor);
  if (avg) shape.kind = PoolKind::avg;
  if (avg_pad) {
    shape.kind = PoolKind::avg_pad;
  } else {
    shape.overhang = {};
  }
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

std::vector<Edge> further_edges(std::uint64_t seed) {
  std::vector<Edge> edges = long_axes(Pool::op(), {"mb1ic1iw2kw2"}, seed);
  edges.append_range(long_axes(Pool::op(), {"mb1ic1ih2kh2,avg"}, seed));
  edges.push_back({"mb1ic1id65541ih1iw1kd2kh1kw1", true});
  const Levels smallest{1, 2, 3};
  for (const char* kind : {"", ",avg", ",avg_pad"}) {
    for (const Levels& n : crossed({smallest, smallest, {2, 3}, {1, 2}}))
      edges.push_back({fmt::format("mb1ic3ih{0}iw{1}kh{2}kw{2}sh{3}sw{3},same{4}", n[0], n[1], n[2],
                                   n[3], kind)});
    // Dilated taps that step over the image's edge.
    for (const Levels& n : crossed({{2, 3, 8}, {2, 3}, {1, 2}})) {
      edges.push_back(
          {fmt::format("mb2ic3ih{}kh{}dh1ph{}{}", n[0] + 2 * (n[1] - 2), n[1], n[2], kind)});
    }
    // Height, width, kernel, stride and padding.
    for (const Levels& n :
         pairwise({{4, 5, 6}, varied({4, 7, 12}, seed), {2, 3, 4}, {2, 3}, {0, 1}}, seed)) {
      edges.push_back({fmt::format("mb1ic9ih{0}iw{1}kh{2}kw{2}sh{3}sw{3}ph{4}pw{4},ceil{5}", n[0],
                                   std::max<Index>(n[1], 4), n[2], n[3], n[4], kind)});
    }
    for (const char* shape :
         {"mb1ic3id4kd3sd2,ceil", "mb1ic3iw9kw3sw3dw1pw1,ceil", "mb1ic1ih257,global"})
      edges.push_back({std::string(shape) + kind});
    edges.push_back({std::string("mb2ic67ih57kh3sh2ph1") + kind, true});
  }
  return edges;
}

}  // namespace

const Op& Pool::op() {
  static constexpr std::array kFeatures{"uneven_padding", "ceil_mode"};
  static constexpr Op kOp{"pool", parse, edges, 1, kFeatures, further_edges};
  return kOp;
}

}  // namespace kg
