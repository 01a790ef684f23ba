#include "kernels/rows/probes.h"

#include "kernels/probes/magnitudes.h"
#include "kernels/probes/mask.h"
#include "kernels/probes/names.h"

namespace kg {
namespace {

// Too low to add to any sum of live terms.
constexpr double kDeadLogit = -60;
constexpr Index kLivePairs = 4;

// In each draw, at least.
Index non_finite_sites(Index rows) { return std::max<Index>(rows / 2, 1); }

class RowDraw {
 public:
  RowDraw(const RowShape& shape, const Draw& draw) : columns_(shape.columns), draw_(draw) {}

  Tensor logits() const {
    if (is(kMaskedProbe)) return masked_logits();
    const double spread = is(kMagnitudesProbe) ? draw_.magnitude(kRowInput) : 2;
    const double centre = is(kHighProbe) ? 120 : is(kLowProbe) ? -120 : 0;
    const bool sparse = is(kSparseProbe);
    const bool sixteenth = is(kSixteenthProbe);
    Tensor x = draw_.reals(kRowInput, [&](const Random& random, Index i) {
      const bool dead = sparse || (sixteenth && !is_sixteenth(i));
      return dead ? kDeadLogit + random.uniform(i) : centre + spread * random.normal(i);
    });
    if (!sparse && centre == 0) return x;
    const double largest = draw_.largest(kRowInput);
    for (Index row = 0; row < x.size() / columns_; ++row) {
      const Random random = draw_.random.fork(~row);
      if (sparse) {
        for (Index live = 0; live < 2 * kLivePairs; ++live)
          x.set(live_position(row, live), 2 * random.normal(live));
      }
      // An outlier overflows exp if the maximum misses it.
      if (centre != 0 && site(row) % 2 == 1)
        x.set(row * columns_ + swept_column(site(row) / 2),
              std::clamp(centre + 100, -largest, largest));
    }
    return x;
  }

  Tensor activations() const {
    if (is(kSparseProbe) || is(kTinyProbe)) return sparse_rows();
    const double mean = is(kLargeMeanProbe) ? 200 : is(kPositiveProbe) ? 4 : 0;
    const bool constant = is(kConstantProbe);
    const double spread = is(kMagnitudesProbe) ? draw_.magnitude(kRowInput) : 1;
    return draw_.reals(kRowInput, [&](const Random& random, Index i) {
      return constant ? 30 * random.normal(i / columns_) : mean + spread * random.normal(i);
    });
  }

  // In every other row, so that clean rows lie between them. Three sites have each special value,
  // and nine have each at each kind of column.
  void plant_non_finite(Tensor& x) const {
    const Index rows = x.size() / columns_;
    Index count = draw_.round * non_finite_sites(rows);
    for (Index row = rows == 1 ? 0 : draw_.round % 2; row < rows; row += 2, ++count)
      x.set(row * columns_ + swept_column(count + count / 3), kNonFinite[count % 3]);
  }

 private:
  // The rows take each pattern in turn with -Inf, and then with each finite sentinel.
  Tensor masked_logits() const {
    const Index rows = draw_.signature.inputs[kRowInput].size() / columns_;
    // A kernel that has declared a product with log2(e) needs room for it.
    const double largest =
        draw_.largest(kRowInput) / (draw_.numerics.arithmetic.base_2_softmax ? 2 : 1);
    std::vector<MaskPattern> patterns;
    std::vector<double> sentinels;
    for (Index turn = draw_.round * rows; turn < (draw_.round + 1) * rows; ++turn) {
      patterns.emplace_back(static_cast<MaskPattern::Kind>(turn % MaskPattern::kKinds), columns_,
                            columns_, draw_.random.fork(~turn));
      sentinels.push_back(mask_sentinel(turn / MaskPattern::kKinds % kSentinels, largest));
    }
    return draw_.reals(kRowInput, [&](const Random& random, Index i) {
      const Index row = i / columns_;
      return patterns[row].hides(columns_ / 2, i % columns_) ? sentinels[row]
                                                             : 2 * random.normal(i);
    });
  }

  bool is(std::string_view probe) const { return draw_.probe == probe; }
  // Counted back from the last column, and one further in each row, so that every lane of a tail is
  // live in some row.
  bool is_sixteenth(Index i) const {
    const Index from_end = columns_ - 1 - i % columns_;
    return (from_end + i / columns_) % std::min<Index>(columns_, 16) == 0;
  }
  Index site(Index row) const { return row + draw_.round; }
  Index swept_column(Index count) const {
    return std::array{columns_ - 1, Index{0},
                      draw_.random.between(count, 0, columns_ - 1)}[count % 3];
  }
  Index live_position(Index row, Index live) const {
    const Index end = site(row) % 2 * (columns_ - 1);
    return row * columns_ +
           (live == 0 ? end : draw_.random.fork(~row).between(~live, 0, columns_ - 1));
  }

  // Few terms keep the limit tight at any length. They come in opposite pairs, for a mean of zero.
  Tensor sparse_rows() const {
    const double scale = is(kTinyProbe) ? tiny_scales(draw_.numerics).input : 1;
    Tensor x = draw_.tensor(kRowInput, [](const Random&, Index) { return 0; });
    for (Index row = 0; row < x.size() / columns_; ++row) {
      const Random random = draw_.random.fork(~row);
      for (Index pair = 0; pair < kLivePairs; ++pair) {
        const Index first = live_position(row, 2 * pair);
        const Index second = live_position(row, 2 * pair + 1);
        if (x[first] != 0 || x[second] != 0) continue;
        const double value = scale * random.sign(~pair - 64) * (0.25 + 2 * random.uniform(pair));
        x.set(second, -value);
        x.set(first, value);
      }
    }
    return x;
  }

  Index columns_;
  const Draw& draw_;
};

}  // namespace

std::vector<Probe> row_probes(RowKind kind, const RowShape& shape, const Numerics& numerics) {
  const auto rounds = [&](Index rows_wanted) {
    return static_cast<int>(std::clamp<Index>(rows_wanted / shape.rows, 1, 6));
  };
  const bool has_long_rows = shape.columns > shape.rows;
  std::vector<Probe> probes{{kNormalProbe, true}};
  // Centring makes a sparse row dense, and a correct running variance loses its many tiny updates.
  if (kind != RowKind::layer_norm)
    probes.push_back(
        {.name = kSparseProbe, .drift = true, .rounds = rounds(2), .brief = has_long_rows});
  if (kind == RowKind::softmax) {
    probes.insert(
        probes.end(),
        {{kSixteenthProbe}, {kHighProbe, false, rounds(6)}, {kLowProbe, false, rounds(6)}});
  } else {
    probes.push_back({kPositiveProbe, true});
    // Narrower arithmetic cannot tell such a row from its mean.
    const Arithmetic& arithmetic = numerics.arithmetic;
    const double roundoff =
        std::max({unit_roundoff(arithmetic.accumulator), unit_roundoff(arithmetic.operands),
                  unit_roundoff(arithmetic.intermediates)});
    if (roundoff <= unit_roundoff(f32))
      probes.insert(probes.end(), {{kLargeMeanProbe}, {kConstantProbe}});
    if (keeps_subnormals(numerics)) probes.push_back({kTinyProbe});
  }
  // Wide rows are dear, and get each special value in only one place.
  constexpr Index kWideRow = 4096;
  const bool is_wide = shape.columns > kWideRow;
  probes.push_back({kNonFiniteProbe, false,
                    static_cast<int>(divide_up(is_wide ? 3 : 9, non_finite_sites(shape.rows)))});
  probes.push_back(magnitudes_probe());
  if (kind == RowKind::softmax) {
    const Index turns = MaskPattern::kKinds * (is_wide ? 2 : kSentinels);
    probes.push_back({.name = kMaskedProbe,
                      .rounds = static_cast<int>(divide_up(turns, shape.rows)),
                      .brief = has_long_rows});
  }
  return probes;
}

Inputs draw_rows(RowKind kind, const RowShape& shape, const Draw& draw) {
  const RowDraw rows(shape, draw);
  const Scales scales = draw.probe == kTinyProbe ? tiny_scales(draw.numerics) : Scales{};
  Inputs inputs;
  inputs.tensors.push_back(kind == RowKind::softmax ? rows.logits() : rows.activations());
  if (draw.probe == kNonFiniteProbe) rows.plant_non_finite(inputs.tensors[kRowInput]);
  inputs.tensors.push_back(draw.reals(kGamma, [&](const Random& random, Index i) {
    return scales.weights * random.sign(~i) * (0.5 + random.uniform(i));
  }));
  inputs.tensors.push_back(draw.reals(kBeta, [&](const Random& random, Index i) {
    return scales.input * scales.weights * random.normal(i);
  }));
  return inputs;
}

}  // namespace kg
