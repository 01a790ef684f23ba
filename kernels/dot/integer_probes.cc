#include <cmath>

#include "kernels/dot/probes.h"
#include "kernels/dot/quantize.h"
#include "kernels/probes/names.h"

namespace kg {
namespace {

// Powers of two, so that a multiplier and its weight scale determine each other exactly.
constexpr float kInputScale = 0x1p-3F;
constexpr float kOutputScale = 0x1p-4F;

// A zero point near the middle, but never on it and never 0.
int off_centre(IntegerRange range, const Random& random, Index i) {
  const Index reach = std::max<Index>((range.highest - range.lowest) / 6, 1);
  return static_cast<int>(range.middle() +
                          static_cast<Index>(random.sign(~i)) * random.between(i, 1, reach));
}

// The mean and mean square of the first elements, less their zero point.
std::pair<double, double> moments(const Tensor& tensor, int zero) {
  const Index count = std::min<Index>(tensor.size(), 512);
  double sum = 0;
  double squares = 0;
  for (Index i = 0; i < count; ++i) {
    const double value = tensor[i] - zero;
    sum += value;
    squares += value * value;
  }
  return {sum / static_cast<double>(count), squares / static_cast<double>(count)};
}

class IntegerDraw {
 public:
  explicit IntegerDraw(const DrawRequest& request)
      : request_(request),
        input_(integer_range(request.numerics.input)),
        weights_(integer_range(request.numerics.weights, request.numerics.arithmetic.weight_bits)),
        output_(integer_range(request.numerics.output)) {
    inputs_.tensors.resize(request.signature.inputs.size());
  }

  Inputs draw() && {
    choose_zero_points();
    if (is(kUnitsProbe) || is(kTiesProbe)) {
      draw_small();
    } else {
      draw_wide();
    }
    if (request_.geometry.epilogue.add) draw_addend();
    set_output_range(request_.geometry.epilogue, request_.numerics.output, inputs_.quantization);
    return std::move(inputs_);
  }

 private:
  bool is(std::string_view probe) const { return request_.probe == probe; }
  bool is_extreme() const { return is(kExtremeHighProbe) || is(kExtremeLowProbe); }
  bool requantizes() const { return request_.numerics.output != s32; }

  void choose_zero_points() {
    Quantization& q = inputs_.quantization;
    const Random random = request_.random.fork("zero points");
    q.input_zero = off_centre(input_, random, 0);
    q.output_zero = off_centre(output_, random, 1);
    q.weight_zero = static_cast<int>(weights_.middle());
    if (request_.numerics.weight_zero_point && !is(kPerTensorProbe) && weights_.highest > 3) {
      q.weight_zero = off_centre(weights_, random, 2);
    }
    // Libraries take another path when the zero point is 0.
    if (is(kPerTensorProbe)) q.input_zero = 0;
    if (is(kExtremeHighProbe)) q.input_zero = static_cast<int>(input_.lowest);
    if (is(kExtremeHighProbe)) q.output_zero = static_cast<int>(output_.lowest);
    if (is(kExtremeLowProbe)) q.input_zero = static_cast<int>(input_.highest);
    // A ReLU at the very top would leave one value, which libraries refuse.
    if (is(kExtremeLowProbe))
      q.output_zero =
          static_cast<int>(output_.highest) - (request_.geometry.epilogue.clamps() ? 1 : 0);
    // Even, so that rounding to even agrees before and after it is added.
    if (is(kTiesProbe)) q.output_zero &= ~1;
    if (request_.numerics.arithmetic.symmetric) {
      q.input_zero = static_cast<int>(input_.middle());
      q.output_zero = static_cast<int>(output_.middle());
    }
    if (!requantizes()) q.output_zero = 0;
  }

  // Units: even sums at a multiplier of 1/2. Ties: any sums at 1/4, or 1/2 in other channels.
  void draw_small() {
    const Quantization& q = inputs_.quantization;
    const double step = is(kUnitsProbe) ? 2 : 1;
    inputs_.tensors[kInput] = request_.tensor(kInput, [&](const Random& random, Index i) {
      return q.input_zero + (is(kUnitsProbe) ? step * random.sign(i)
                                             : static_cast<double>(random.between(i, -3, 3)));
    });
    inputs_.tensors[kWeights] = request_.tensor(
        kWeights, [&](const Random& random, Index i) { return q.weight_zero + random.sign(i); });
    inputs_.tensors[kBias] = request_.tensor(kBias, [&](const Random& random, Index i) {
      return step * random.sign(~i) * static_cast<double>(random.between(i, 1, 8));
    });
    set_multipliers(is(kTiesProbe), [&](const Random&, Index channel) {
      return is(kTiesProbe) && channel % 2 == 0 ? 0.25 : 0.5;
    });
  }

  void draw_wide() {
    const auto depth = static_cast<double>(request_.geometry.typical_depth());
    // Leaning to one end builds sums past 2^24, but must not take them past 2^31.
    const double lean = request_.geometry.longest <= 32768 ? 0.75 : 0.5;
    const auto values = [&](IntegerRange range, double share_high) {
      return [=, extreme = is_extreme()](const Random& random, Index i) {
        if (!extreme) return random.between(i, range.lowest, range.highest);
        return random.uniform(i) < share_high ? range.highest : range.lowest;
      };
    };
    inputs_.tensors[kInput] =
        request_.tensor(kInput, values(input_, is(kExtremeLowProbe) ? 0.25 : 0.75));
    inputs_.tensors[kWeights] = request_.tensor(kWeights, values(weights_, lean));

    const auto [x, xx] = moments(inputs_.tensors[kInput], inputs_.quantization.input_zero);
    const auto [w, ww] = moments(inputs_.tensors[kWeights], inputs_.quantization.weight_zero);
    const double mean = is_extreme() ? depth * x * w : 0;
    const double typical = std::sqrt(mean * mean + depth * xx * ww + 1);
    inputs_.tensors[kBias] = request_.tensor(kBias, [&](const Random& random, Index i) {
      return std::min(typical, 0x1p24) / 4 * random.normal(i);
    });
    // Most outputs land inside the range and some saturate, unless all are meant to.
    const double steps = is_extreme() ? 128 : 48;
    const double multiplier = is(kSaturatingProbe) ? 0.6 : std::min(0.6, steps / typical);
    set_multipliers(!is(kPerTensorProbe), [&](const Random& random, Index channel) {
      return allowed_multiplier(multiplier * (0.5 + random.uniform(channel)),
                                request_.numerics.arithmetic);
    });
  }

  // Even offsets, so that rounding to even agrees before and after they are added.
  void draw_addend() {
    inputs_.tensors[kAddend] = request_.tensor(kAddend, [&](const Random& random, Index i) {
      return inputs_.quantization.output_zero + 2 * random.between(i, -20, 20);
    });
  }

  template <class MultiplierAt>
  void set_multipliers(bool per_channel, MultiplierAt multiplier_at) {
    if (!requantizes()) return;
    Quantization& q = inputs_.quantization;
    q.per_channel = per_channel && !request_.numerics.arithmetic.per_tensor_scale;
    q.input_scale = kInputScale;
    q.output_scale = kOutputScale;
    inputs_.tensors[kMultiplier] = request_.tensor(kMultiplier, [&](const Random& random, Index i) {
      return multiplier_at(random, q.per_channel ? i : 0);
    });
    inputs_.tensors[kWeightScale] = request_.tensor(kWeightScale, [&](const Random&, Index i) {
      return inputs_.tensors[kMultiplier][i] * kOutputScale / kInputScale;
    });
  }

  const DrawRequest& request_;
  IntegerRange input_, weights_, output_;
  Inputs inputs_;
};

}  // namespace

std::vector<Probe> integer_probes(const Numerics& numerics) {
  std::vector<Probe> probes{{kNormalProbe, true},
                            {kPerTensorProbe, true},
                            {.name = kUnitsProbe, .brief = true},
                            {kExtremeHighProbe},
                            {kExtremeLowProbe}};
  if (numerics.output == s32) return probes;
  probes.push_back({kSaturatingProbe});
  if (numerics.arithmetic.rounding != Rounding::nearest) probes.push_back({kTiesProbe});
  return probes;
}

Inputs draw_integers(const DrawRequest& request) { return IntegerDraw(request).draw(); }

}  // namespace kg
