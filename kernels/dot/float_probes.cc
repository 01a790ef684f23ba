#include <cmath>

#include "kernels/dot/probes.h"
#include "kernels/probes/magnitudes.h"
#include "kernels/probes/names.h"

namespace kg {
namespace {

constexpr Index kLargestUnitBias = 8;

// Non-finite inputs lie this many pixels apart, so that clean outputs remain between them.
Index non_finite_spacing(const DotGeometry& geometry) { return 2 * geometry.taps + 1; }

// A power of two near 1 / sqrt(terms): it keeps results in reach of fp16 and of usual clamps.
double normaliser(Index terms) { return binade(1.5 / std::sqrt(static_cast<double>(terms))); }

// About 8 non-zero terms per output, and often the first or last channel.
bool is_live(const DotGeometry& geometry, const Random& random, Index i) {
  const Index channel = i / geometry.input_channel_step % geometry.run;
  const bool at_end = channel == 0 || channel == geometry.run - 1;
  const double terms = at_end ? 8 + 0.5 * static_cast<double>(geometry.run) : 8;
  return random.uniform(~i) * static_cast<double>(geometry.typical_depth()) < terms;
}

// Sweeps NaN, +Inf and -Inf through the first, the last and then every channel.
void plant_non_finite(const DrawRequest& request, Tensor& input) {
  const DotGeometry& geometry = request.geometry;
  const Index channels = geometry.input_channels;
  const Index step = geometry.input_channel_step;
  const Index pixels = input.size() / channels;
  const Index spacing = non_finite_spacing(geometry);
  Index site = request.round * std::max<Index>(pixels / spacing, 1);
  for (Index pixel = (request.round + 1) % std::min(spacing, pixels); pixel < pixels;
       pixel += spacing, ++site) {
    const Index channel =
        std::array{Index{0}, channels - 1, (site + pixel) % channels}[(site + site / 3) % 3];
    input.set((pixel / step * channels + channel) * step + pixel % step, kNonFinite[site % 3]);
  }
}

// Completes the inputs. Those of quantization stay empty.
void add_addend(const DrawRequest& request, Inputs& inputs, const std::function<Tensor()>& draw) {
  inputs.tensors.resize(request.signature.inputs.size());
  if (request.geometry.epilogue.add) inputs.tensors[kAddend] = draw();
}

Inputs draw_units(const DrawRequest& request) {
  const auto sign = [](const Random& random, Index i) { return random.sign(i); };
  Inputs inputs;
  inputs.tensors.push_back(request.tensor(kInput, sign));
  inputs.tensors.push_back(request.tensor(kWeights, sign));
  inputs.tensors.push_back(request.tensor(kBias, [](const Random& random, Index i) {
    return random.sign(~i) * static_cast<double>(random.between(i, 1, kLargestUnitBias));
  }));
  add_addend(request, inputs, [&] { return request.tensor(kAddend, sign); });
  return inputs;
}

Inputs draw_reals(const DrawRequest& request) {
  const bool positive = request.probe == kPositiveProbe;
  const bool tiny = request.probe == kTinyProbe;
  const bool sparse = tiny || request.probe == kSparseProbe;
  const double dense = normaliser(request.geometry.typical_depth());
  Scales scales{positive ? dense : 1, sparse ? 0.5 : dense};
  if (tiny) scales = tiny_scales(request.numerics);
  if (tiny && request.numerics.weight_blocks != nullptr) scales = {1, kTinyBlockWeights};
  // Large inputs against small weights show a kernel that passes through a narrow range.
  if (sparse && !tiny && !uses_f16(request.numerics)) {
    const double large = std::min(0x1p24, binade(request.largest(kInput) / 4));
    scales = {large, 0.5 / large};
  }
  double added = tiny ? scales.input * scales.weights : 0.5;
  if (request.probe == kMagnitudesProbe) {
    // Leaves room for a partial sum that is larger than the result.
    const double magnitude = request.magnitude(kInput) / 4;
    scales.input = magnitude;
    added *= magnitude;
  }

  const auto draw = [&](DotOperand which, double scale) {
    const bool has_gaps = sparse && which == kInput;
    return request.reals(which, [&](const Random& random, Index i) {
      if (has_gaps && !is_live(request.geometry, random, i)) return 0.0;
      return scale * (positive ? 0.25 + random.uniform(i) : random.normal(i));
    });
  };
  Inputs inputs;
  inputs.tensors.push_back(draw(kInput, scales.input));
  inputs.tensors.push_back(draw(kWeights, scales.weights));
  inputs.tensors.push_back(draw(kBias, added));
  add_addend(request, inputs, [&] { return draw(kAddend, added); });
  if (request.probe == kNonFiniteProbe) plant_non_finite(request, inputs.tensors[kInput]);
  return inputs;
}

}  // namespace

std::vector<Probe> float_probes(const DotGeometry& geometry, const Numerics& numerics) {
  const bool sampled = geometry.output.size() > kMostFullyCheckedOutputs;
  const Arithmetic& arithmetic = numerics.arithmetic;

  std::vector<Probe> probes{{kNormalProbe, true}};
  if (!sampled) probes.push_back({kPositiveProbe, true});
  probes.push_back({kSparseProbe, true});
  probes.push_back({.name = kUnitsProbe, .brief = true});
  if (sampled) return probes;
  if (keeps_subnormals(numerics)) probes.push_back({kTinyProbe});
  if (!arithmetic.non_finite_spreads && arithmetic.strassen == 0) {
    const Index sites =
        geometry.input.size() / geometry.input_channels / non_finite_spacing(geometry);
    // With few sites it takes several draws to try each place, which large weights make dear.
    const Index most = geometry.weights.size() > (Index{1} << 20) ? 3 : 5;
    const Index wanted = std::max(5 - sites / 2, divide_up(3, std::max<Index>(sites, 1)));
    probes.push_back({kNonFiniteProbe, false, static_cast<int>(std::min(wanted, most))});
  }
  probes.push_back(magnitudes_probe());
  return probes;
}

Inputs draw_floats(const DrawRequest& request) {
  return request.probe == kUnitsProbe ? draw_units(request) : draw_reals(request);
}

bool is_exact(const Probe& probe, const DotGeometry& geometry, const Numerics& numerics) {
  const Arithmetic& arithmetic = numerics.arithmetic;
  if (probe.name == kTiesProbe) return true;
  if (probe.name != kUnitsProbe) return false;
  if (numerics.quantized()) return true;
  // None of these keeps operands of 1 as they are.
  if (arithmetic.winograd != 0 || numerics.weight_blocks != nullptr ||
      arithmetic.activations.bits != 0)
    return false;
  const double roundoff =
      std::max(unit_roundoff(arithmetic.accumulator), unit_roundoff(arithmetic.intermediates));
  // Each level of Strassen's recursion adds up four products of sums of two.
  const Index largest_sum = (geometry.longest << (3 * arithmetic.strassen)) + kLargestUnitBias +
                            (geometry.epilogue.add ? 1 : 0);
  return static_cast<double>(largest_sum) * roundoff <= 1;
}

}  // namespace kg
