#include "accuracy/check/judge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace kg {
namespace {

constexpr double kSmallestSigma = 0x1p-126;

class Judge {
 public:
  Judge(const Expectation& expected, const Operand& output, const Arithmetic& arithmetic,
        const std::function<void(const WrongElement&)>& on_wrong)
      : expected_(expected),
        output_(output),
        on_wrong_(on_wrong),
        exact_(expected.sigmas.empty()),
        in_steps_(is_integer(output.format)),
        smallest_normal_(traits(output.format).smallest_normal),
        flushed_below_(arithmetic.flush_to_zero ? smallest_normal_ : 0),
        roundoff_(in_steps_ ? 0 : unit_roundoff(output.format)) {}

  // `actual` holds the outputs for the expected values from `first` on.
  void add(Index first, std::span<const double> actual) {
    for (Index i = 0; i < std::ssize(actual); ++i) {
      const double y = actual[i];
      const double r = expected_.values[first + i];
      if (exact_) {
        if (y != r) count_if_wrong(first + i, y, 0);
        continue;
      }
      const double sigma = expected_.sigmas[first + i];
      const double rounding = in_steps_ ? 0.5 : std::max(binade(r), smallest_normal_) * roundoff_;
      const double error = std::abs(y - r);
      const double per_sigma = 1 / (sigma + kSmallestSigma);
      const double z = (error - rounding) * per_sigma;
      // Written so that NaN takes the second path.
      if (z <= kLimitInSigmas && std::isfinite(r)) {
        worst_z_ = std::max(worst_z_, z);
        misrounded_ += z > 0 ? 1 : 0;
        const double relative = in_steps_ ? error : error * per_sigma;
        squares_ += sigma > 0 ? relative * relative : 0;
        counted_ += sigma > 0 ? 1 : 0;
      } else if (expected_.sigmas[first + i] != kUnspecified) {
        count_if_wrong(first + i, y, rounding + kLimitInSigmas * (sigma + kSmallestSigma));
      }
    }
  }

  Judgement finish() const {
    Judgement judgement;
    judgement.figures = {
        .samples = (counted_ + expected_.outputs_per_sample - 1) / expected_.outputs_per_sample,
        .rms = counted_ == 0 ? 0 : std::sqrt(squares_ / static_cast<double>(counted_)),
        .worst_z = worst_z_,
        .misrounded = output_.format == f32 ? 0 : misrounded_};
    if (values_.count > 0)
      judgement.failures.push_back(describe(FailureKind::wrong_value, values_));
    if (non_finite_.count > 0) {
      judgement.failures.push_back(describe(FailureKind::non_finite, non_finite_));
    }
    return judgement;
  }

 private:
  struct Tally {
    Index count = 0;
    WrongElement worst;
    double worst_ratio = -1;
  };

  void count_if_wrong(Index index, double y, double limit) {
    const double r = expected_.values[index];
    if (y == r || (std::isnan(y) && std::isnan(r))) return;
    if (y == 0 && std::abs(r) < flushed_below_ + limit) return;
    // Overflow of the output format is its correct rounding.
    if (std::isinf(y) && round_to(output_.format, r + std::copysign(limit, r)) == y) return;

    const bool finite = std::isfinite(y) && std::isfinite(r);
    const WrongElement wrong{expected_.positions.empty() ? index : expected_.positions[index], r, y,
                             std::isfinite(r) ? limit : 0};
    Tally& tally = finite ? values_ : non_finite_;
    ++tally.count;
    const double ratio = finite ? std::abs(y - r) / (limit + kSmallestSigma) : 0;
    if (ratio > tally.worst_ratio) tally = {tally.count, wrong, ratio};
    if (on_wrong_) on_wrong_(wrong);
  }

  Failure describe(FailureKind kind, const Tally& tally) const {
    const WrongElement& worst = tally.worst;
    return {.kind = kind,
            .message = fmt::format(
                "{} of {} {}elements wrong; {}[{}] is {:.9g}, expected {:.9g}, limit {:.3g}",
                tally.count, expected_.values.size(), expected_.positions.empty() ? "" : "sampled ",
                output_.name, fmt::join(coordinates(worst.position, output_.dims), ","),
                worst.actual, worst.expected, worst.limit)};
  }

  const Expectation& expected_;
  const Operand& output_;
  const std::function<void(const WrongElement&)>& on_wrong_;
  bool exact_, in_steps_;
  double smallest_normal_, flushed_below_, roundoff_;
  double squares_ = 0, worst_z_ = 0;
  Index counted_ = 0, misrounded_ = 0;
  Tally values_, non_finite_;
};

// Takes out the multiple of the shift's direction that leaves every element of the row most room.
// A least-squares fit would follow the rounding of a narrow output, and push others past the limit.
void remove_shift(const RowShift& shift, const Expectation& expected, Index first, Format format,
                  std::span<double> actual) {
  const double bound = shift.bounds[first / std::ssize(actual)];
  double lowest = -bound;
  double highest = bound;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double r = expected.values[first + i];
    const double needed = (actual[i] - r) / shift.direction[i];
    const double room = (ulp(format, r) / 2 + kLimitInSigmas * expected.sigmas[first + i]) /
                        std::abs(shift.direction[i]);
    lowest = std::fmax(lowest, needed - room);
    highest = std::fmin(highest, needed + room);
  }
  const double amount = std::clamp((lowest + highest) / 2, -bound, bound);
  for (std::size_t i = 0; i < actual.size(); ++i) actual[i] -= amount * shift.direction[i];
}

bool checksum_holds(TensorView actual, std::uint64_t expected) {
  std::array<double, 1024> chunk{};
  std::uint64_t sum = 0;
  for (Index first = 0; first < actual.size; first += std::ssize(chunk)) {
    const Index count = std::min<Index>(std::ssize(chunk), actual.size - first);
    actual.read(first, count, chunk.data());
    for (Index i = 0; i < count; ++i) sum += checksum_term(first + i, chunk[i]);
  }
  return sum == expected;
}

}  // namespace

Judgement judge(TensorView actual, const Expectation& expected, const Operand& output,
                const Arithmetic& arithmetic,
                const std::function<void(const WrongElement&)>& on_wrong) {
  if (expected.objection) {
    const std::string objection = expected.objection(actual);
    if (objection.empty()) return {};
    return {.figures = {},
            .failures = {{.message = fmt::format("{}: {}", output.name, objection)}}};
  }
  Judge tally(expected, output, arithmetic, on_wrong);
  const Index total = std::ssize(expected.values);
  const Index step =
      expected.shift ? std::ssize(expected.shift->direction) : std::min<Index>(total, 1024);
  std::vector<double> chunk;
  for (Index first = 0; first < total; first += step) {
    chunk.resize(std::min(step, total - first));
    if (expected.positions.empty()) {
      actual.read(first, std::ssize(chunk), chunk.data());
    } else {
      for (Index i = 0; i < std::ssize(chunk); ++i)
        chunk[i] = actual[expected.positions[first + i]];
    }
    if (expected.shift) remove_shift(*expected.shift, expected, first, actual.format, chunk);
    tally.add(first, chunk);
  }
  Judgement judgement = tally.finish();
  if (judgement.failures.empty() && expected.checksum &&
      !checksum_holds(actual, *expected.checksum)) {
    judgement.failures.push_back(
        {.message = "the sampled elements are right, but the checksum of the whole output is not"});
  }
  return judgement;
}

bool is_vacuous(const Expectation& expected, Format format, double zero) {
  if (expected.sigmas.empty()) return false;
  bool differs = false;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    if (expected.sigmas[i] == kUnspecified) continue;
    const double excess = std::abs(expected.values[i] - zero) - ulp(format, expected.values[i]) / 2;
    const bool passes = excess <= kLimitInSigmas * (expected.sigmas[i] + kSmallestSigma);
    if (!passes) return false;
    differs |= excess > 0;
  }
  return differs;
}

double gain_correlation(TensorView actual, const Expectation& expected) {
  constexpr std::size_t kFewestToTell = 16;
  if (expected.sigmas.size() < kFewestToTell || !expected.positions.empty()) return 0;
  double products = 0;
  double errors = 0;
  double values = 0;
  for (Index i = 0; i < actual.size; ++i) {
    const double value = expected.values[i] / expected.sigmas[i];
    const double error = (actual[i] - expected.values[i]) / expected.sigmas[i];
    if (!std::isfinite(value * error)) continue;
    products += value * error;
    errors += error * error;
    values += value * value;
  }
  return products == 0 ? 0 : products / std::sqrt(errors * values);
}

std::vector<Index> coordinates(Index position, const std::vector<Index>& dims) {
  std::vector<Index> at(dims.size());
  for (Index dim = std::ssize(dims) - 1; dim >= 0; --dim) {
    at[dim] = position % dims[dim];
    position /= dims[dim];
  }
  return at;
}

}  // namespace kg
